"""The user's own stack files: found beside the inventory, checked key by key, and added to the catalogue."""

from __future__ import annotations

import re
import types
import typing
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from string import Formatter
from typing import Any

import yaml
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ..module_utils.formats import digest
from . import catalogue
from .catalogue import Catalogue
from .errors import InputError, unknown
from .stacks import Extra, Recipe, Stack, from_document
from .user_files import read_text

# Ansible reads every visible YAML file of an inventory folder as hosts, so such a folder needs the hidden one.
_FOLDERS = ("stacks", ".gpufleet/stacks")
_OPTIONAL = {
    "why": "from your stack file",
    "source": "your stack file",
    "python": ["3.12", "3.11", "3.10", "3.13", "3.9", "3.8"],
    "torch": ">=1.5",
    "settings": {"dtype": ["bfloat16", "float16", "float32"]},
}
_BUILT_IN_ONLY = ("stack", "launchers", "kernels", "setting_kernels", "job", "sizes", "absent_flags")
_PLACEHOLDERS = ("python", "torch", "variant", "gcc")


def beside(*folders: str | Path | None) -> list[Path]:
    return [
        path
        for folder in filter(None, folders)
        for name in _FOLDERS
        for path in sorted(Path(folder, name).glob("*.y*ml"))
    ]


def load(files: Iterable[str | Path]) -> Catalogue:
    """The catalogue with these stacks too."""
    base = catalogue.load()
    stacks, own = dict(base.stacks), {}
    for path in dict.fromkeys(Path(file).expanduser().absolute() for file in files):
        text = read_text(path, "stack file")
        try:
            stack = _stack(document := yaml.safe_load(text), path)
            if stack.name in stacks:
                raise InputError(f"there is a stack {stack.name!r} already; give yours another `name`")
        except yaml.YAMLError as error:
            raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        stacks[stack.name], own[stack.name] = stack, digest(document)
    return replace(base, stacks=stacks, own=own)


def _stack(document: Any, path: Path) -> Stack:
    """Keys of a recipe may stand at the top, so that a stack with one recipe is one flat mapping."""
    if not isinstance(document, dict):
        raise InputError("it must be a mapping, with keys such as `torch` and `requirements`")
    own: dict[str, Any] = {"name": path.stem, "imports": ["torch"]}
    own |= {k: document[k] for k in _keys(Stack) if k in document}
    rows, defaults = own.pop("recipes", [{}]), document.get("defaults", {})
    if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in [*rows, defaults])):
        raise InputError("`recipes` must be a list of mappings, and `defaults` a mapping")
    flat = {key: value for key, value in document.items() if key not in (*_keys(Stack), "defaults")}
    _check(Stack, own)
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", own["name"]):
        raise InputError(f"{own['name']!r} cannot name a stack; set `name` to lower-case letters, digits, _ and -")
    rows = [{**_OPTIONAL, **flat, **defaults, **row} for row in rows]
    for row in rows:
        _check(Recipe, row)
        _check_meaning(row, own.get("package"))
    for table, key in [(own, "check"), *((row, "patch") for row in rows)]:
        if table.get(key):
            table[key] = str(path.parent / table[key])
            read_text(Path(table[key]), key)
    return from_document({**own, "recipes": rows})


def _keys(record: type) -> dict[str, Any]:
    return {key: kind for key, kind in typing.get_type_hints(record).items() if key not in _BUILT_IN_ONLY}


def _check(record: type, values: Mapping[Any, Any]) -> None:
    kinds = _keys(record)
    for key, value in values.items():
        if key not in kinds:
            raise unknown("key", key, kinds)
        if not _fits(value, kinds[key]):
            raise InputError(f"`{key}: {value}` has the wrong form; put versions and dates in quotes, and lists in [ ]")


def _fits(value: Any, kind: Any) -> bool:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is types.UnionType:
        return any(_fits(value, part) for part in parts)
    if origin is Sequence:
        return isinstance(value, list) and all(_fits(item, parts[0]) for item in value)
    if origin is Mapping:
        return isinstance(value, dict) and all(_fits(k, str) and _fits(v, parts[1]) for k, v in value.items())
    return _fits(value, Sequence[str]) if kind is Extra else isinstance(value, kind)


def _check_meaning(row: Mapping[str, Any], package: str | None) -> None:
    if bool(package) != bool(row.get("version")):
        raise InputError("`package` and `version` go together; give both, or list the package in `requirements`")
    tables = [(key, row[key], {"range", "why"}) for key in ("capability", "cuda") if row.get(key)]
    tables += [(name, variable, {"value", "why"}) for name, variable in row.get("environment", {}).items()]
    for key, table, needed in tables:
        if set(table) != needed or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key):
            raise InputError(f"`{key}` must be a plain name with the keys {' and '.join(sorted(needed))}")
    if not re.fullmatch(r"2\.\d+", row.get("glibc", "2.17")) or not all(row["settings"].values()):
        raise InputError("`glibc` must be a version such as 2.28, and each setting must offer a value")
    extras = (item for extra in row.get("extras", {}).values() for item in extra)
    texts = [*row.get("arguments", ()), *(variable["value"] for variable in row.get("environment", {}).values())]
    known = [*_PLACEHOLDERS, *row["settings"], *row.get("packages", ())]
    try:
        for specifier in (row["torch"], *(row[key]["range"] for key in ("capability", "cuda") if row.get(key))):
            SpecifierSet(specifier)
        for requirement in (*row.get("requirements", ()), *row.get("build_requirements", ()), *extras):
            Requirement(requirement)
        names = [name for text in texts for _, name, _, _ in Formatter().parse(text) if name is not None]
    except (InvalidSpecifier, InvalidRequirement, ValueError) as error:
        raise InputError(f"{str(error).splitlines()[0]}; write a range like >=2.4,<2.9, and {{{{ for a brace") from None
    if stray := next((name for name in names if name not in known), None):
        raise unknown("placeholder", stray, known)
