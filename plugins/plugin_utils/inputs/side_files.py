"""Tell the files that lie beside an inventory from those that are part of it.

A file is passed over only for a reason. Any other is left to Ansible, which reads it or says that it cannot.
"""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

from ..common.errors import InputError
from ..common.text_files import read_text
from . import user_stacks

_DOCUMENTS = (".yml", ".yaml", ".json", ".toml")
_INVENTORIES = (".ini", *_DOCUMENTS)
_GROUP_KEYS = {"hosts", "children", "vars"}
_BY_SUFFIX = {
    "a certificate or key": (".pem", ".crt", ".cer", ".der", ".key", ".pub", ".asc", ".gpg"),
    "a patch": (".patch", ".diff"),
    "a package or archive": (".whl", ".run", ".deb", ".conda", ".tar", ".gz", ".tgz", ".xz", ".bz2", ".zip", ".bundle"),
    "a report or log": (".csv", ".html", ".log", ".prom", ".xml", ".png", ".pdf", ".sha256"),
}
_SOURCE_CODE = (".py", ".sh", ".sbatch", ".j2", ".ipynb")
_PROJECT_FILES = r"(?i)(readme|licen[sc]e|changelog|makefile|dockerfile)(\..*)?|thumbs\.db|desktop\.ini|#.*#|.*\.lock"
_REQUIREMENTS_NAME = r"(?i)(^|[/._-])(requirements?|reqs|constraints?)($|[/._-])"
# A [group] line, or a host with a variable.
_INI_LINE = r"(?m)^[ \t]*(\[[^\s\]]+\][ \t]*([#;].*)?$|[^\s#;-]\S*[ \t]+\w+=[^=])"
# A version range, a URL or one of pip's options.
_REQUIREMENT_LINE = r"(?m)^[ \t]*([\w.-]+(\[[\w, .-]+\])?[ \t]*([<>]|[=~!]=|@ )|-[rcefi][ \t]|--[a-z]|git\+)"


class SideFile(NamedTuple):
    kind: str
    may_be_hosts: bool = False


def recognise(path: Path, folder: Path) -> SideFile | None:
    """Return what a file below an inventory folder is, or None if it may hold hosts."""
    suffix, below = path.suffix.lower(), path.relative_to(folder)
    text = _text(path)
    for kind, suffixes in _BY_SUFFIX.items():
        if suffix in suffixes:
            return None if _starts_as_ini(text) else SideFile(kind, may_be_hosts=_is_bare_names(text))
    if "__pycache__" in below.parts or (re.fullmatch(_PROJECT_FILES, path.name) and suffix not in _INVENTORIES):
        return SideFile("a file of the project")
    in_stacks = "stacks" in below.parts[:-1]
    if os.access(path, os.X_OK) and text.startswith(("#!", "\x7fELF")):
        if "--list" not in text and (in_stacks or _is_named(path, folder, "check")):
            return SideFile("a stack's check")
        return None  # Ansible runs it and asks for hosts
    if suffix in _SOURCE_CODE:
        # An inventory script that has lost its permission must not go unnoticed.
        return None if "--list" in text or "hostvars" in text else SideFile("a program")
    if suffix in _DOCUMENTS:
        return _document(path, text, in_stacks)
    return _plain_text(path, text, folder)


def _plain_text(path: Path, text: str, folder: Path) -> SideFile | None:
    if re.search(r"(?m)^-----BEGIN [A-Z ]+-----$", text):
        return SideFile("a certificate or key")
    if re.search(r"(?m)^--- \S.*\n\+\+\+ \S", text):
        return SideFile("a patch")
    if re.search(_INI_LINE, text) or re.search(r"(?m)^\s+(hosts|children|vars):", text) or text.startswith("$ANSIBLE"):
        return None
    if re.search(_REQUIREMENT_LINE, text) or re.search(_REQUIREMENTS_NAME, str(path.relative_to(folder))):
        return SideFile("a requirements file")
    if _is_named(path, folder, "requirements"):
        return SideFile("a requirements file")
    if path.suffix in (".in", ".pip"):
        return SideFile("a requirements file", may_be_hosts=True)
    return None


def unread(source: Path) -> Iterator[str]:
    """Yield a warning for each file of an inventory that Ansible passes over without a word, because of its name."""
    folder = source if source.is_dir() else source.parent
    for path in sorted([*folder.glob("*_vars/[!.]*"), *folder.glob("*_vars/*/[!.]*")]):
        if path.suffix != path.suffix.lower() and path.suffix.lower() in (".yml", ".yaml", ".json"):
            yield f"Ansible does not read {path}; let its name end in {path.suffix.lower()}"
    if source.is_dir():
        for path in sorted(source.glob("[!.]*.txt")):
            if path.stem.lower() in ("hosts", "inventory") or _starts_as_ini(_text(path)):
                yield f"Ansible does not read {path} in a folder; if it lists hosts, let its name end in .ini"


def _content(text: str) -> list[str]:
    lines = (line.strip() for line in text.splitlines())
    return [line for line in lines if line and not line.startswith(("#", ";"))]


def _starts_as_ini(text: str) -> bool:
    return any(re.match(_INI_LINE, line) for line in _content(text)[:1])


def _is_bare_names(text: str) -> bool:
    lines = _content(text)
    return bool(lines) and all(re.fullmatch(r"[\w.:\[\]-]+", line) for line in lines)


def _document(path: Path, text: str, in_stacks: bool) -> SideFile | None:
    try:
        if path.suffix.lower() == ".toml":
            document = tomllib.loads(text)
        else:
            document = yaml.load(text, yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader)
    except (yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError):
        # The reader of stack files gives the better message.
        return SideFile("a stack file") if in_stacks and "hosts" not in text else None
    if not isinstance(document, Mapping) or "plugin" in document:
        return None
    if any(isinstance(group, Mapping) and _GROUP_KEYS & set(group) for group in document.values()):
        return None
    keys = {key for key, value in document.items() if value}  # a group may be empty
    if keys and (in_stacks or keys <= user_stacks.known_keys()):
        return SideFile("a stack file")
    if keys & {"dependencies", "collections", "roles", "project", "tool", "build-system"}:
        return SideFile("a list of dependencies")
    if "ansible_facts" in keys or "format" in keys:
        return SideFile("saved facts, a lock or a result")
    return None


def _is_named(path: Path, folder: Path, key: str) -> bool:
    """Tell whether the folder's other files give this one as the value of `key`, or include it with -r or -c."""
    name = rf"(?<![\w.-]){re.escape(path.name)}(?![\w.:/-])"
    return bool(re.search(rf"\b{key}[\"']?[ \t]*:[^:]*?{name}|^-[rc][ \t].*{name}", _all_text(folder), re.MULTILINE))


@cache
def _all_text(folder: Path) -> str:
    paths = [*folder.glob("[!.]*"), *folder.glob("[!.]*/*"), *folder.glob("*_vars/*/*")]
    return "\n:\n".join(_text(path) for path in paths if path.suffix.lower() in ("", ".in", ".txt", *_INVENTORIES))


def _text(path: Path) -> str:
    """Read a file. A large or unreadable one gives no text, which leaves it to Ansible."""
    try:
        return read_text(path, "file", errors="replace") if path.is_file() else ""
    except InputError:
        return ""
