"""The parts of a pyproject.toml beyond the standard metadata: dependency groups, and the tables of Poetry and uv."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ....module_utils.common.schema import OtherIndex
from ...common.errors import InputError, unknown
from .. import project_metadata
from ..project_metadata import BuildMetadata, Metadata
from .needs import linux_with

Table = Mapping[str, Any]


def read(folder: Path, build: BuildMetadata | None, with_extras: bool) -> Metadata:
    """Read a source tree, with each requirement pointing to where Poetry or uv would take it from."""
    settings = project_metadata.pyproject(folder)
    poetry = tool(settings, "poetry")
    if "dependencies" in poetry and "dependencies" not in settings.get("project", {}):
        return _of_poetry(project_metadata.read(folder), poetry, folder)
    found = project_metadata.read(folder, build, with_extras)
    to_run = found.to_run and list(_with_sources(found.to_run, settings, folder))
    extras = found.extras and {name: list(_with_sources(v, settings, folder)) for name, v in found.extras.items()}
    return replace(found, to_run=to_run, extras=extras)


def tool(settings: Table, name: str) -> Table:
    table: Table = settings.get("tool", {}).get(name, {})
    return table


def is_installed(settings: Table, folder: Path) -> bool:
    """Tell whether the project is a package, as uv and Poetry do, or only has dependencies."""
    if tool(settings, "poetry").get("package-mode") is False:
        return False
    return bool(tool(settings, "uv").get("package", "build-system" in settings or (folder / "setup.py").is_file()))


def group(settings: Table, name: str, folder: Path, within: tuple[str, ...] = ()) -> list[str]:
    """List the requirements of a dependency group."""
    poetry = tool(settings, "poetry")
    groups = {"dev": tool(settings, "uv").get("dev-dependencies") or poetry.get("dev-dependencies")}
    groups |= {key: value.get("dependencies", {}) for key, value in poetry.get("group", {}).items()}
    groups |= settings.get("dependency-groups", {})
    known: dict[str, Any] = {canonicalize_name(key): value for key, value in groups.items() if value is not None}
    if name not in known:
        raise unknown("dependency group", name, known)
    if name in within:
        raise InputError(f"the dependency group {name} includes itself; correct {folder / 'pyproject.toml'}")
    if isinstance(known[name], Mapping):
        return list(_poetry_lines(known[name], folder))
    items = list(_with_sources([item for item in known[name] if isinstance(item, str)], settings, folder))
    for included in (item["include-group"] for item in known[name] if isinstance(item, Mapping)):
        items += group(settings, canonicalize_name(included), folder, (*within, name))
    return items


def indexes(settings: Table) -> Iterator[tuple[OtherIndex, str | None]]:
    """Yield each index, with the package that is taken from it or else None."""
    uv, poetry = tool(settings, "uv"), tool(settings, "poetry")
    rows = [row for row in (*uv.get("index", ()), *poetry.get("source", ())) if "url" in row]
    rows += [{"url": url} for url in (*uv.get("extra-index-url", ()), *filter(None, [uv.get("index-url")]))]
    rows += [{"url": url, "format": "flat"} for url in uv.get("find-links", ())]
    sources = {**poetry.get("dependencies", {}), **uv.get("sources", {})}
    for row in rows:
        index: OtherIndex = {"url": row["url"], "kind": "links" if row.get("format") == "flat" else "index"}
        if not row.get("explicit") and row.get("priority") != "explicit":
            yield index, None
        for package, value in sources.items():
            if "name" in row and any(row["name"] in (v.get("index"), v.get("source")) for v in _on_linux(value)):
                yield index, package


def _on_linux(value: object) -> list[Table]:
    """Return those of a package's sources that apply on Linux without an extra."""
    tables = [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, Mapping)]
    here = linux_with("3.12", "x86_64")
    return [item for item in tables if "extra" not in item and Marker(item.get("marker", "os_name!=''")).evaluate(here)]


def _with_sources(texts: Iterable[str], settings: Table, folder: Path) -> Iterator[str]:
    sources = {canonicalize_name(name): value for name, value in tool(settings, "uv").get("sources", {}).items()}
    for text in texts:
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            yield text  # it is reported with the other bad lines
            continue
        name = canonicalize_name(requirement.name)
        url = next(filter(None, (_url(name, each, settings, folder) for each in _on_linux(sources.get(name)))), None)
        marker = f" ; {requirement.marker}" if requirement.marker else ""
        yield f"{name}[{','.join(sorted(requirement.extras))}] @ {url}{marker}" if url else text


def _url(name: str, source: Table, settings: Table, folder: Path) -> str | None:
    inside = f"#subdirectory={source['subdirectory']}" if "subdirectory" in source else ""
    if "git" in source:
        revision = source.get("rev") or source.get("tag") or source.get("branch")
        return f"git+{source['git'].removeprefix('git+')}{f'@{revision}' if revision else ''}{inside}"
    if "path" in source:
        return (folder / str(source["path"])).resolve().as_uri()
    if source.get("workspace"):
        patterns = tool(settings, "uv").get("workspace", {}).get("members", ())
        members = (path for pattern in patterns for path in sorted(folder.glob(pattern)) if path.is_dir())
        return next((path.resolve().as_uri() for path in members if project_metadata.read(path).name == name), None)
    return f"{source['url']}{inside}" if "url" in source else None


def _of_poetry(found: Metadata, poetry: Table, folder: Path) -> Metadata:
    listed = {canonicalize_name(name): value for name, value in poetry["dependencies"].items()}
    python = next(_poetry_lines({"python": listed.pop(canonicalize_name("python"), "*")}, folder))
    required = {name: value for name, value in listed.items() if not any(v.get("optional") for v in _on_linux(value))}
    extras = {
        extra: list(_poetry_lines({name: listed.get(canonicalize_name(name), "*") for name in names}, folder))
        for extra, names in poetry.get("extras", {}).items()
    }
    to_run = list(_poetry_lines(required, folder))
    return replace(found, to_run=to_run, extras=extras, python=python.removeprefix("python").strip(" ()"))


def _poetry_lines(table: Mapping[Any, Any], folder: Path) -> Iterator[str]:
    from poetry.core.factory import Factory  # only a Poetry project needs it

    for name, value in table.items():
        for constraint in value if isinstance(value, list) else [value]:
            try:
                text = Factory.create_dependency(name, constraint, root_dir=folder.resolve()).to_pep_508()
                newest = re.sub(r"\([^()]*\|\| ", "(", text)  # pip cannot write several ranges
                yield re.sub(r" \((?=\d)", " (==", newest)
            except (ValueError, KeyError, TypeError) as error:
                file = folder / "pyproject.toml"
                raise InputError(f"Poetry cannot read {name} in {file}: {error}; correct that line") from None
