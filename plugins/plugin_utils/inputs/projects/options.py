"""The `project` of a stack entry: where it is, which of its files count, and what to change of it."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from packaging.utils import canonicalize_name

from ...catalogue import loader
from ...common.errors import InputError, unknown
from ...common.text_files import read_text
from .. import project_metadata
from ..typed_text import as_text

_LISTS = ("requirements.txt", "environment.yml", "environment.yaml", "conda.yml", "conda.yaml", "requirements.in")
_PACKAGE_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


class ProjectOptions(TypedDict):
    path: str
    extras: list[str]
    groups: list[str]
    unpin: list[str]
    without: list[str]


class Files(NamedTuple):
    root: Path
    listing: Path | None  # a requirements file or a conda environment file
    is_package: bool  # whether the pyproject.toml or setup.py in `root` counts


def parse(value: object) -> ProjectOptions:
    """Take a mapping, or a path that may end in extras as pip writes them: .[train,dev]"""
    given: dict[str, Any] = dict(value) if isinstance(value, Mapping) else {"path": value}
    for key in given:
        if key not in ProjectOptions.__annotations__:
            raise unknown("option of a project", key, ProjectOptions.__annotations__)
    if not str(given.get("path") or "").strip():
        raise InputError("the project has no path; name its folder or file, such as `.`")
    path, extras = split_extras(as_text("the path of a project", given["path"]))
    return {
        "path": path,
        "extras": _names([*extras, *_names(given.get("extras"))]),
        "groups": _names(given.get("groups")),
        "unpin": _names(given.get("unpin")),
        "without": _names(given.get("without")),
    }


def split_extras(text: str) -> tuple[str, list[str]]:
    found = re.fullmatch(r"(.+)\[([\w\s,.-]*)\]", text.strip())
    return (found[1], _names(found[2])) if found else (text.strip(), [])


def _names(value: object) -> list[str]:
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value or "")
    return sorted({canonicalize_name(name) for name in re.split(r"[\s,]+", text) if name})


def files(project: ProjectOptions, folder: str | Path | None) -> Files:
    """Choose the files to read. A pyproject.toml that lists dependencies is taken to be complete."""
    path = Path(folder or ".", Path(project["path"]).expanduser())
    if not path.exists():
        raise InputError(f"the project {path.absolute()} does not exist; a relative path starts at the inventory")
    if path.is_file():
        return Files(path.parent, None, True) if path.name in _PACKAGE_FILES else Files(_root_of(path), path, False)
    settings = project_metadata.pyproject(path)
    table, poetry = settings.get("project", {}), settings.get("tool", {}).get("poetry", {})
    is_complete = table.get("dependencies") or "dependencies" in table.get("dynamic", ()) or poetry.get("dependencies")
    listing = None if is_complete else next((path / name for name in _LISTS if (path / name).is_file()), None)
    is_package = bool(table or poetry or "build-system" in settings or (path / "setup.py").is_file())
    if not (listing or is_package or "dependency-groups" in settings):
        near = sorted(file for pattern in ("*req*.txt", "req*/*.txt", "*env*.y*ml") for file in path.glob(pattern))
        raise InputError(
            f"{path.absolute()} has no pyproject.toml, setup.py, requirements.txt or environment.yml; name the file "
            f"that lists its packages{f', such as {near[0]}' if near else ''}"
        )
    return Files(path, listing, is_package or not listing)


def _root_of(file: Path) -> Path:
    return file.parent.parent if file.parent.name in ("requirements", "envs", "environments") else file.parent


def other_lists(found: Files) -> list[str]:
    """Name the files of the project that list packages too, and are not read."""
    names = (*_LISTS, "uv.lock", "poetry.lock", "pdm.lock", "Pipfile")
    return [name for name in names if (found.root / name).is_file() and found.root / name != found.listing]


def env_name(project: ProjectOptions, folder: str | Path | None, stacks: Collection[str]) -> str:
    name = re.sub(r"[^a-z0-9_.]+", "-", files(project, folder).root.resolve().name.lower()).strip("-.") or "project"
    return f"{name}-project" if name in stacks else name


def stack_for(project: ProjectOptions, folder: str | Path | None) -> str:
    """Choose `python` for a project of another framework. Many others leave torch to their README."""
    found = files(project, folder)
    paths = [found.listing, *(found.root / name for name in _PACKAGE_FILES if found.is_package)]
    text = " ".join(read_text(path, "project file", "replace") for path in paths if path and path.is_file()).lower()
    names = "|".join(loader.packages()["other_frameworks"])
    return "python" if re.search(rf"\b({names})\b", text) and "torch" not in text else "pytorch"
