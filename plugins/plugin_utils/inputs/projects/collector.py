"""Take in a project's lines and folders, in pip's syntax, and note each that is changed or left out."""

import argparse
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from ....module_utils.common.schema import OtherIndex, SourcePackage
from ...catalogue import loader
from ...catalogue.stacks import APEX
from ...common.errors import InputError, unknown
from .. import project_metadata
from ..git_urls import git_url, inner_path
from ..project_metadata import BuildMetadata, Metadata
from ..requirements_txt import Line
from . import needs as rules
from . import pyproject
from .needs import Needs, Remote, shown
from .options import split_extras

_OPTIONS = argparse.ArgumentParser(add_help=False, exit_on_error=False, allow_abbrev=False)
_OPTIONS.add_argument("-e", "--editable")
_OPTIONS.add_argument("-i", "--index-url", "--extra-index-url", dest="index", action="append", default=[])
_OPTIONS.add_argument("-f", "--find-links", dest="links", action="append", default=[])
_OF_PIP_ALONE = re.compile(
    r"--(pre|no-index|(no|only|prefer)-binary|require-hashes|trusted-host|use-feature|no-build-isolation|no-deps"
    r"|no-cache-dir|upgrade|use-pep517|(install|global)-option|config-settings)(=.*)?|-[UC]"
)


@dataclass
class Collector:
    machine: str
    root: Path
    build: BuildMetadata | None = None
    needs: Needs = field(default_factory=Needs)
    local: list[SourcePackage] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    _read: dict[Path, Metadata] = field(default_factory=dict)
    _extras_taken: set[tuple[Path, str]] = field(default_factory=set)

    def left_out(self, text: str, why: str) -> None:
        self.notes.append(f"left out {shown(text)}: {why}")

    def add_lines(self, lines: Iterable[Line]) -> None:
        for line in lines:
            try:
                self._add_line(line)
            except InputError as error:
                self.problems.append(f"cannot use {shown(line.text)!r} in {line.file}: {error}")

    def _add_line(self, line: Line) -> None:
        text, *options = re.split(r"\s+(?=--\w)", line.text, maxsplit=1)
        if line.text.startswith("-"):
            self._add_options(line)
            return
        if options:
            self.left_out(options[0], f"it tells pip how to install {shown(text)}")
        self._add_item(text, line)

    def _add_options(self, line: Line) -> None:
        try:
            given, others = _OPTIONS.parse_known_args(shlex.split(line.text))
        except (argparse.ArgumentError, ValueError) as error:
            raise InputError(f"{error}; correct that option") from None
        if others and not (_OF_PIP_ALONE.fullmatch(others[0]) or given.editable):
            raise InputError("pip has no such option for a requirements file; remove or correct it")
        if given.editable:
            self._add_item(re.sub(r"^(-e|--editable)[\s=]*", "", line.text).strip("\"'"), line, editable=True)
        elif others:
            self.left_out(" ".join(others), "it is an option of pip's, and the plan chooses each file")
        for url in given.index:
            self.add_index({"url": url, "kind": "index"})
        for url in given.links:
            self.add_index({"url": url if "://" in url else self._path(url, line).resolve().as_uri(), "kind": "links"})

    def add_index(self, index: OtherIndex, package: str | None = None) -> None:
        url = index["url"]
        if rules.is_machines_index(url):
            self.left_out(f"the index {url}", "it has the builds for the author's CUDA, and the plan chooses its own")
        elif "@" in urlsplit(url).netloc or "${" in url:
            raise InputError("the index has a login, which would be stored in the lock; put that in ~/.netrc")
        elif package:
            self.needs.index_of[canonicalize_name(package)] = index
        elif index not in self.needs.indexes:
            self.needs.indexes.append(index)

    def _add_item(self, text: str, line: Line, editable: bool = False) -> None:
        try:
            requirement = Requirement(text)
        except (InvalidRequirement, RecursionError):
            requirement = None
        names_a_file = text.endswith((".whl", ".tar.gz", ".zip")) and not (requirement and requirement.url)
        if requirement is None or names_a_file or (editable and not requirement.url):
            place, _, marker = re.sub(r";\s", "\0", text, count=1).partition("\0")
            requirement = self._requirement(f"unnamed; {marker}" if marker else "unnamed")
            requirement.name, requirement.url = "", place.strip()
        if not rules.applies(requirement, self.machine):
            self.left_out(text, "it is for another kind of machine")
        elif requirement.url:
            self._add_place(requirement, line, editable)
        elif line.is_constraint and canonicalize_name(requirement.name) != "torch":
            self.add_requirement(requirement, self.needs.constraints)
        else:
            self.add_requirement(requirement, self.needs.requirements)

    @staticmethod
    def _requirement(text: str) -> Requirement:
        try:
            return Requirement(text)
        except InvalidRequirement:
            raise InputError("it is not a requirement; write one to a line, like wandb>=0.19") from None

    def add_requirement(self, requirement: Requirement, to: list[str], written: str | None = None) -> None:
        """Add a package of the index. `written` is the line that it stands for, if that differs."""
        new = rules.translated(requirement)
        requirement.name = canonicalize_name(requirement.name)
        if why := rules.why_left_out(new.name):
            self.left_out(written or str(requirement), why)
        elif folder := next((folder for folder, found in self._read.items() if found.name == new.name), None):
            self._add_extras(folder, sorted(new.extras))
        elif str(new) not in to:
            to.append(str(new))
            if written or new != requirement:
                self.notes.append(f"took {shown(written or str(requirement))} as {new}")

    def _add_place(self, requirement: Requirement, line: Line, editable: bool) -> None:
        """Add what is named by a URL or a path."""
        address, _, fragment = str(requirement.url).partition("#")
        options = {key: values[0] for key, values in parse_qs(fragment).items()}
        address, extras = split_extras(address)
        name, of_egg = split_extras(requirement.name or options.get("egg", ""))
        name, extras = canonicalize_name(re.split("[=<>]", name)[0]), sorted({*extras, *of_egg, *requirement.extras})
        source: SourcePackage = {"name": name} if name else {}
        if "subdirectory" in options:
            source["subdirectory"] = inner_path("`subdirectory`", options["subdirectory"])
        if address.startswith("git+"):
            self._add_git(address, {**source, "editable": editable}, extras)
        elif re.match(r"(hg|svn|bzr)\+", address):
            raise InputError("only git repositories are fetched; check it out into the project, and name that folder")
        elif address.startswith(("http://", "https://")):
            self._add_file(address, source | ({"sha256": options["sha256"]} if "sha256" in options else {}), extras)
        else:
            path = self._path(re.sub(r"^file:(//)?", "", unquote(address)), line) / source.get("subdirectory", "")
            self._add_path(path, line, source, extras)

    def _add_git(self, address: str, source: SourcePackage, extras: list[str]) -> None:
        # pip freeze writes git+git@host:path, and GitHub no longer answers git://.
        address = re.sub(r"^git\+(git@[^:/]+):", r"git+ssh://\1/", address).replace("git+git://", "git+https://")
        pinned = re.fullmatch(r"(git\+\w+://[^/]*/[^@]*)@(\w[\w./+-]*)", address)
        url = git_url(pinned[1] if pinned else address)
        if re.search(r"(?i)/nvidia/apex(\.git)?/?$", url):
            self.add_requirement(Requirement(APEX), self.needs.requirements, address)
        else:
            self.needs.remote.append(Remote({**source, "git": url, "commit": pinned[2] if pinned else "HEAD"}, extras))

    def _add_file(self, url: str, source: SourcePackage, extras: list[str]) -> None:
        if "@" in urlsplit(url).netloc:
            raise InputError("the URL has a login, which would be stored in the lock; put that in ~/.netrc")
        file = unquote(urlsplit(url).path).rpartition("/")[2]
        if not file.endswith(".whl"):
            self.needs.remote.append(Remote({**source, "url": url}, extras))
            return
        try:
            name, version, _, _ = parse_wheel_filename(file)
        except InvalidWheelFilename:
            raise InputError("that is not the name of a wheel; keep the name that it was published under") from None
        wanted = Requirement(f"{name}[{','.join(extras)}]=={version.public}")
        if name in loader.offered() or rules.is_machines_index(url):  # it fits the author's torch and Python alone
            self.add_requirement(wanted, self.needs.requirements, url)
        else:
            self.needs.requirements.append(str(wanted))
            self.needs.index_of[name] = {"url": url, "kind": "file"}

    def _path(self, text: str, line: Line) -> Path:
        """Find a path. pip starts at the folder that it is run in, which is the project's or the file's."""
        paths = [base / Path(text).expanduser() for base in (self.root, line.file.parent)]
        return next((path for path in paths if path.exists()), paths[0])

    def _add_path(self, path: Path, line: Line, source: SourcePackage, extras: list[str]) -> None:
        if path.is_file():
            self._add_file(path.resolve().as_uri(), source, extras)
        elif project_metadata.is_package(path):
            self.add_folder(path, extras)
        elif "name" in source and "file://" in line.text:  # pip freeze writes where conda built it
            self.add_requirement(Requirement(source["name"]), self.needs.requirements, line.text)
        elif path.is_dir():
            raise InputError("that folder has no setup.py or pyproject.toml; try `git submodule update --init`")
        elif "/" in line.text or line.text.startswith(("-", ".")):
            raise InputError("there is no such folder or file; correct it, or try `git submodule update --init`")
        else:
            self._requirement(line.text)

    def add_folder(self, folder: Path, extras: Sequence[str] = ()) -> None:
        """Add a package of the project's own, with what it requires."""
        if not self.has_read(folder):
            found = self.add_tree(folder, extras)
            if found.kind == project_metadata.CUDA:
                source = {"path": str(folder)}
                self.needs.extensions.append({"name": str(found.name), "source": source, "requirements": []})
            else:
                self.local.append({"name": str(found.name), "path": str(folder)})
        self._add_extras(folder.resolve(), extras)

    def has_read(self, folder: Path) -> bool:
        return folder.resolve() in self._read

    def add_tree(self, folder: Path, extras: Sequence[str], name: str | None = None, install: bool = True) -> Metadata:
        """Add what a source tree requires. `name` stands in where the tree does not tell its own."""
        found = pyproject.read(folder, self.build, bool(extras))
        name = found.name or name or canonicalize_name(re.sub(r"[^A-Za-z0-9]+", "-", folder.resolve().name)).strip("-")
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]*", name):
            raise InputError(f"{name!r} in {folder} is not the name of a package; correct it there")
        found = self._read[folder.resolve()] = replace(found, name=name)
        if found.ran_its_code:
            self.notes.append(f"ran the build code of {name} on the controller, to learn what it requires")
        if found.to_run is None:
            self.notes.append(f"only the build code of {name} knows what it requires; name that in `packages`")
        self.require_python(found.python, name)
        self.needs.provided.append(name)
        if install:
            self.needs.to_build += found.to_build
            if any(item.startswith("hatchling") for item in found.to_build):  # it asks for this only when it runs
                self.needs.to_build.append("editables")
            self.needs.compiles |= found.kind in (project_metadata.COMPILED, project_metadata.LARGE)
        self.add_texts(found.to_run or (), folder)
        self._add_extras(folder.resolve(), extras)
        return found

    def _add_extras(self, folder: Path, extras: Sequence[str]) -> None:
        found = self._read[folder]
        offered = {canonicalize_name(name): items for name, items in (found.extras or {}).items()}
        for extra in map(canonicalize_name, extras):
            if extra not in offered and (self.build or found.extras is not None):
                raise unknown(f"extra of {found.name}", extra, offered)
            if (folder, extra) not in self._extras_taken:
                self._extras_taken.add((folder, extra))
                self.add_texts(offered.get(extra, ()), folder)

    def add_texts(self, texts: Iterable[object], folder: Path) -> None:
        file = folder / ("pyproject.toml" if (folder / "pyproject.toml").is_file() else "setup.py")
        self.add_lines(Line(str(text).strip(), file, False) for text in texts)

    def require_python(self, specifier: str, owner: str) -> None:
        try:
            self.needs.python = str(SpecifierSet(self.needs.python) & SpecifierSet(specifier))
        except InvalidSpecifier:
            self.left_out(f"the Python {specifier} of {owner}", "it is not a range of versions")
