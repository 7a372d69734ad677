"""Read a request's project as it is, and merge what it needs into the request."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from ....module_utils.common.process import run
from ....module_utils.common.schema import SourcePackage
from ...catalogue.stacks import StackDefinition
from ...common.errors import InputError, unknown
from ...common.text_files import read_text
from .. import local_sources, own_extensions, project_metadata, requirements_txt
from ..request import Request
from ..requirements_txt import Line
from . import conda_files, options, pyproject
from .collector import Collector
from .needs import Needs

FOLLOWS_TORCH = ("torch", "torchvision", "torchaudio", "triton")
_NOT_SEARCHED = re.compile(r"\..*|tests?|docs?|examples?|build|dist|node_modules|site-packages|data(sets)?")
_DEPTH = 6
# By module: what authors take for granted, since they install it with torch or it once came with every Python.
_TAKEN_FOR_GRANTED = {"torchvision": "torchvision", "torchaudio": "torchaudio", "pkg_resources": "setuptools<80"}
_IMPORT = re.compile(rf"(?m)^(?:from|import) ({'|'.join(_TAKEN_FOR_GRANTED)})\b".encode())


def read(
    request: Request, machine: str, folder: str | Path | None, build: project_metadata.BuildMetadata | None, here: bool
) -> Request:
    """Return the request with its project read. `here` tells that the host is the machine that holds the project."""
    if not request.project:
        return request
    found = options.files(request.project, folder)
    collector = Collector(machine, found.root, build)
    try:
        _collect(found, request.project, collector)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        problem = f"{found.listing or found.root / 'pyproject.toml'} has a value of the wrong kind ({error})"
        raise InputError(f"{problem}; correct it, or name another of the project's files") from None
    if collector.problems:
        raise InputError(requirements_txt.all_of(collector.problems))
    for extension in collector.needs.extensions:
        extension["source"]["path"] = _as_typed(extension["source"]["path"], request.project["path"], folder)
    local = [_to_install(each, here) for each in collector.local if each["name"] not in request.without]
    how = "editable" if here else "from a copy"
    notes = [*collector.notes, *(f"installs {each['name']} {how}" for each in local)]
    dated = run(["git", "log", "-1", "--format=%cs", "--no-show-signature", "--", "."], cwd=found.root)
    last_commit = dated.tail(1) if re.fullmatch(r"\d{4}-\d\d-\d\d", dated.tail(1)) else None
    return replace(request, needs=collector.needs, local=local, notes=notes, last_commit=last_commit)


def _collect(found: options.Files, project: options.ProjectOptions, collector: Collector) -> None:
    root, settings = found.root, project_metadata.pyproject(found.root) if found.is_package else {}
    names = [name for name in ("pyproject.toml", "setup.py") if found.is_package and (root / name).is_file()]
    unread = options.other_lists(found)
    collector.notes.append(
        f"read {' and '.join([*([found.listing.name] if found.listing else []), *names])}"
        + (f", and not {' or '.join(unread)}" if unread else "")
    )
    if found.is_package and pyproject.is_installed(settings, root):
        collector.add_folder(root, project["extras"])
        collector.needs.name = collector.needs.provided[0]
    elif "project" in settings or pyproject.tool(settings, "poetry"):
        collector.add_tree(root, project["extras"], install=False)
    elif project["extras"]:
        raise unknown("extra of the project", project["extras"][0], ())
    for name in project["groups"]:
        collector.add_texts(pyproject.group(settings, name, root), root)
    _add_settings(settings, collector)
    if found.listing and found.listing.suffix.lower() in (".yml", ".yaml"):
        conda_files.read(found.listing, collector)
    elif found.listing:
        collector.add_lines(requirements_txt.lines(found.listing))
    if not collector.needs.preferred_python and (root / ".python-version").is_file():
        series = re.search(r"3\.\d+", read_text(root / ".python-version", "project file"))
        collector.needs.preferred_python = series[0] if series else None
    if found.listing is None or Path(project["path"]).name != found.listing.name:  # a named list stands alone
        _add_unlisted(collector)


def _add_unlisted(collector: Collector) -> None:
    """Add what a project leaves to its README: the folders with CUDA code, and what only its code imports."""
    listed = {Requirement(item).name for item in collector.needs.requirements}
    for path in _python_files(collector.root):
        text, folder = path.read_bytes(), path.parent
        for wanted in (Requirement(_TAKEN_FOR_GRANTED[module.decode()]) for module in _IMPORT.findall(text)):
            if wanted.name not in listed:
                collector.notes.append(f"added {wanted}, which {path.relative_to(collector.root)} needs")
                collector.needs.requirements.append(str(wanted))
                listed.add(wanted.name)
        if path.name != "setup.py" or b"cpp_extension" not in text or folder == collector.root:
            continue
        above = [collector.root / each for each in folder.relative_to(collector.root).parents[:-1]]
        is_known = any(map(collector.has_read, [folder, *above]))
        if not is_known and project_metadata.read(folder).kind == project_metadata.CUDA:
            collector.notes.append(f"found CUDA code in {folder.relative_to(collector.root)}")
            collector.add_folder(folder)


def _add_settings(settings: pyproject.Table, collector: Collector) -> None:
    for index, package in pyproject.indexes(settings):
        collector.add_index(index, package)
    uv, file = pyproject.tool(settings, "uv"), collector.root / "pyproject.toml"
    collector.add_lines(Line(text, file, True) for text in uv.get("constraint-dependencies", ()))
    for requirement in map(Requirement, uv.get("override-dependencies", ())):
        is_torch = requirement.name == "torch"  # the plan chooses that, within the range
        collector.add_requirement(requirement, collector.needs.requirements if is_torch else collector.needs.overrides)
    if "exclude-newer" in uv:
        collector.left_out(f"uv's exclude-newer {uv['exclude-newer']}", "`as_of` sets such a date")


def _python_files(root: Path) -> Iterator[Path]:
    ignored = local_sources.ignored_by_git(root)
    for name, subfolders, files in os.walk(root):
        here = Path(name)
        if "pyvenv.cfg" in files or "conda-meta" in subfolders or len(here.relative_to(root).parts) > _DEPTH:
            subfolders.clear()
            continue
        wanted = (each for each in subfolders if not _NOT_SEARCHED.fullmatch(each) and here / each not in ignored)
        subfolders[:] = sorted(wanted)
        paths = (here / file for file in sorted(files) if file.endswith(".py"))
        yield from (path for path in paths if path.is_file() and os.access(path, os.R_OK))


def _as_typed(path: str, project: str, folder: str | Path | None) -> str:
    """Write a path from the inventory if the project's is written so, since it is kept in the lock folder."""
    return os.path.abspath(path) if project.startswith(("/", "~")) else os.path.relpath(path, folder or ".")


def _to_install(package: SourcePackage, here: bool) -> SourcePackage:
    path = Path(package["path"]).resolve()
    if here:
        return {**package, "path": str(path), "editable": True}
    return {**package, "path": str(path), "sha256": local_sources.sha256(path)}


def merged(request: Request, needs: Needs, stack: StackDefinition) -> Request:
    """Return the request with the project's packages among its own, less what the user has changed of them."""
    without = request.without
    extensions = [each for each in needs.extensions if each["name"] not in without]
    own = {extension["name"] for extension in request.extensions}  # these take the place of the project's
    extensions = [*request.extensions, *(each for each in extensions if each["name"] not in own)]
    packages = [*request.packages, *_changed([*needs.requirements, *needs.to_build], request, needs)]
    wanted = own_extensions.sort_out(packages, extensions, request.source_builds, stack)
    return replace(
        request,
        packages=wanted.packages,
        extras=sorted({*request.extras, *wanted.extras} - {each["name"] for each in wanted.extensions}),
        extensions=wanted.extensions,
        constraints=sorted({*request.constraints, *_changed(needs.constraints, request, needs)}),
        needs=replace(needs, overrides=list(_changed(needs.overrides, request, needs))),
    )


def unpinned(request: Request, needs: Needs) -> list[str]:
    """Name the packages whose versions in the project do not count. Another torch frees those that follow it."""
    names = list(request.project["unpin"]) if request.project else []
    ranges = [item.specifier for item in map(Requirement, needs.requirements) if item.name == "torch"]
    if pinned := request.pins.get("torch"):
        releases = [pinned] if pinned.count(".") > 1 else [f"{pinned}.{patch}" for patch in range(3)]
        if not any(all(release in each for each in ranges) for release in releases):
            names += FOLLOWS_TORCH
    return [*names, *FOLLOWS_TORCH] if "torch" in names else names


def _changed(items: Sequence[str], request: Request, needs: Needs) -> Iterator[str]:
    free, without = unpinned(request, needs), request.without
    for requirement in map(Requirement, items):
        if requirement.name in free:
            requirement.specifier = SpecifierSet()
        if requirement.name not in (*without, *needs.provided):
            yield str(requirement)
