"""What the user asks for: stacks with their versions, pins and extras, checked and normalised."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from typing import Any
from urllib.parse import urlsplit

from .catalogue import SOURCES, Catalogue, Stack
from .errors import InputError, unknown
from .versions import starts_with

BUILD_PINS = ("python", "torch", "variant", "cuda", "cudnn", "gcc")
_VERSION = r"[0-9]+(\.[0-9]+)*"


@dataclass(frozen=True)
class Request:
    name: str
    version: str | None = None
    pins: Mapping[str, str] = field(default_factory=dict)
    extras: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    git: str | None = None
    commit: str | None = None
    editable: bool = False
    patch: str | None = None  # None: the recipe's own. "none": no patch. Else a file on the controller.
    as_of: str | None = None


def parse_stacks(
    stacks: object, catalogue: Catalogue, pins: Mapping[str, object] | None = None, include: Sequence[str] = ()
) -> list[Request]:
    """Requests from names, `name==version` or mappings, and for each name in `include` that is not among them.

    Each of `pins` goes to every stack that has such a pin.
    """
    entries = [_entry(item, catalogue) for item in _listed(stacks)]
    named = [entry["name"] for entry in entries]
    entries += [_entry(name, catalogue) for name in dict.fromkeys(include) if name not in named]
    if not entries:
        raise InputError(f"no stack is asked for; name one of {', '.join(catalogue.stacks)}")
    names = [entry["name"] for entry in entries]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"stack {twice!r} is listed twice; a host has one environment for each stack")
    valid = {name: _pin_names(catalogue.stacks[name]) for name in names}
    shared = _pin_mapping(pins, [key for keys in valid.values() for key in keys])
    requests = []
    for entry in entries:
        keys = valid[entry["name"]]
        own = {**{key: shared[key] for key in shared if key in keys}, **_pin_mapping(entry.get("pins"), keys)}
        requests.append(_request(entry, own, catalogue))
    return requests


def parse_sources(sources: object) -> list[str]:
    names = [str(name).lower() for name in _listed(sources)]
    if not names:
        raise InputError(f"no source for torch is configured; name one of {', '.join(SOURCES)}")
    for name in names:
        if name not in SOURCES:
            raise unknown("source", name, SOURCES)
    return names


def _listed(value: object) -> list[Any]:
    """A list, one mapping, or text such as `verl,fairseq` from -e or an INI inventory."""
    if isinstance(value, str):
        return [word for word in re.split(r"[,\s\[\]'\"]+", re.sub(r"\s*==\s*", "==", value)) if word]
    if isinstance(value, Sequence):
        return list(value)
    return [] if value is None else [value]


def _entry(item: object, catalogue: Catalogue) -> dict[str, Any]:
    entry: dict[str, Any] = dict(item) if isinstance(item, Mapping) else {"name": item}
    keys = [option.name for option in fields(Request)]
    for key in entry:
        if key not in keys:
            raise unknown("stack option", key, keys)
    if "name" not in entry:
        raise InputError(f"the stack {entry} has no `name`; add one of {', '.join(catalogue.stacks)}")
    name, _, version = (part.strip() for part in str(entry["name"]).partition("=="))
    entry["name"] = name.lower()
    if entry["name"] not in catalogue.stacks:
        raise unknown("stack", name, catalogue.stacks)
    if version:
        entry["version"] = version
    return entry


def _pin_names(stack: Stack) -> list[str]:
    own = (key for recipe in stack.recipes for key in (*recipe.settings, *recipe.packages))
    return list(dict.fromkeys([*BUILD_PINS, *filter(None, [stack.package]), *own]))


def _mapping(what: str, value: object) -> Mapping[Any, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"{what} must be a mapping of names to values, not {value!r}")
    return value or {}


def _pin_mapping(pins: object, valid: Sequence[str]) -> dict[str, object]:
    lowered = {str(key).strip().lower(): value for key, value in _mapping("pins", pins).items()}
    for key in lowered:
        if key not in valid:
            raise unknown("pin", key, valid)
    return lowered


def _request(entry: dict[str, Any], raw_pins: dict[str, object], catalogue: Catalogue) -> Request:
    stack = catalogue.stacks[entry["name"]]
    if entry.get("version") is not None:
        raw_pins[stack.package or "torch"] = entry["version"]
    pins: dict[str, str] = {}
    for key, value in raw_pins.items():
        for pin, text in _pin(key, value, stack, catalogue).items():
            if pins.setdefault(pin, text) != text:
                raise InputError(f"{pin} is pinned to both {pins[pin]} and {text}; keep one")
    version = pins.pop(stack.package or "", None)
    extras = sorted({str(extra).lower() for extra in _listed(entry.get("extras"))})
    offered = sorted({extra for recipe in stack.recipes for extra in recipe.extras})
    for extra in extras:
        if extra not in offered:
            raise unknown(f"{stack.name} extra", extra, offered)
    patch = entry.get("patch")
    return Request(
        name=stack.name,
        version=version,
        pins=pins,
        extras=extras,
        environment=_environment(entry.get("environment")),
        patch="none" if patch is False else None if patch in (None, True) else str(patch),
        as_of=_as_of(entry.get("as_of")),
        **_git(entry, stack, version),
    )


def _pin(key: str, value: object, stack: Stack, catalogue: Catalogue) -> dict[str, str]:
    """One pin as typed, as the pins that it means."""
    text = str(value).strip().lower().removeprefix("=")
    if isinstance(value, float) and key == "python" and value == 3.1:
        text = "3.10"
    elif isinstance(value, float) and (key not in BUILD_PINS or (key == "torch" and value in (1.1, 2.1))):
        raise InputError(
            f"{key}: {value} is a number in YAML, which cannot tell {value} from {value}0; put it in quotes"
        )
    choices = list(dict.fromkeys(choice for recipe in stack.recipes for choice in recipe.settings.get(key, ())))
    if choices:
        text = {"bf16": "bfloat16", "fp16": "float16", "fp32": "float32"}.get(text, text)
        if text not in choices and text not in catalogue.features:
            raise unknown(key, value, choices)
    elif key in ("variant", "cuda"):
        found = re.fullmatch(r"(?:cu|cuda)? ?([0-9]{1,2})\.?([0-9])(\.[0-9]+)?", text)
        if key == "cuda" and re.fullmatch("9|1[0-9]", text):
            return {"cuda": text}
        if not found and text != "cpu":
            raise unknown(key, value, sorted({build.variant for build in catalogue.builds}))
        return {"variant": f"cu{found[1]}{found[2]}" if found else text}
    elif key == "torch" and "+" in text:
        version, _, variant = text.partition("+")
        return {**_pin(key, version, stack, catalogue), **_pin("variant", variant, stack, catalogue)}
    elif key == stack.package:
        versions = [recipe.version for recipe in stack.recipes if recipe.version]
        text = next((version for version in versions if starts_with(version, text.removeprefix("v"))), text)
        if text not in versions:
            raise unknown(f"{stack.name} version", str(value), versions)
    elif not re.fullmatch(
        {"python": r"3\.[0-9]+", "gcc": r"[0-9]+"}.get(key, _VERSION + r"(\.?(post|rc)[0-9]+)?"), text
    ):
        example = {"python": "3.10", "gcc": "11"}.get(key, "2.6.0")
        raise InputError(f"pin {key}={value!r} is not a version of the right form; write it like {example}")
    return {key: text}


def _environment(value: object) -> dict[str, str]:
    variables = {str(name): str(text) for name, text in _mapping("environment", value).items()}
    for name, text in variables.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or "\0" in text:
            raise InputError(f"{name!r} cannot be an environment variable; use letters, digits and _ in its name")
        if name in ("PATH", "CONDA_PREFIX"):
            raise InputError(f"{name} belongs to activation and cannot be set in `environment`; set it in your shell")
    return variables


def _as_of(value: object) -> str | None:
    if value is None or value == "none":
        return value
    try:
        return date.fromisoformat(str(value)).isoformat()
    except ValueError:
        raise InputError(f"as_of {value!r} is not a date; write it like 2025-08-15, or `none`") from None


def _git(entry: dict[str, Any], stack: Stack, version: str | None) -> dict[str, Any]:
    url, commit = entry.get("git"), entry.get("commit")
    editable = str(entry.get("editable") or False).lower()
    if editable not in ("true", "yes", "false", "no"):
        raise InputError(f"editable must be true or false, not {entry['editable']!r}")
    if not url:
        if commit or editable in ("true", "yes"):
            raise InputError(f"`commit` and `editable` need a repository; add `git: URL` to {stack.name}")
        return {}
    if not stack.package:
        raise InputError(f"{stack.name} is installed from wheels only; remove `git`")
    if not isinstance(commit, str) or not re.fullmatch(r"\w[\w./+-]*", commit):
        raise InputError(f"{stack.name} from git needs `commit`: a hash, tag or branch, in quotes if it is all digits")
    versions = list(dict.fromkeys(recipe.version or "" for recipe in stack.recipes))
    if version is None and len(versions) > 1:
        raise InputError(
            f"{stack.name} from git needs `version`, the release nearest to the commit: {', '.join(versions)}"
        )
    return {"git": git_url(str(url).strip()), "commit": commit, "editable": editable in ("true", "yes")}


def git_url(text: str) -> str:
    """A URL that both git and uv take, from the forms that people use."""
    url = text.removeprefix("git+")
    if url.startswith("/"):
        url = f"file://{url}"
    elif short := re.fullmatch(r"(\w[\w.-]*@[\w.-]+):/?(.*)", url):
        url = f"ssh://{short[1]}/{short[2]}"
    if not re.fullmatch(r"(https?|ssh|file)://[^\s#;]+", url):
        raise InputError("`git` must be an https, http, ssh or file URL, with any space written as %20")
    parts = urlsplit(url)
    if parts.password or (parts.username and parts.scheme != "ssh"):
        raise InputError(
            "the git URL holds credentials, which would be stored in the lock; use SSH or a credential helper"
        )
    return url
