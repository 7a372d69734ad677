"""Resolve the Python packages of a lock with uv: one file and one hash for each."""

import json
import os
import sys
import tempfile
import tomllib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TypedDict
from urllib.parse import unquote, urlsplit

from packaging.requirements import Requirement
from packaging.tags import compatible_tags, cpython_tags
from packaging.utils import BuildTag, parse_wheel_filename
from uv import find_uv_bin

from ....module_utils.common.isolation import isolated_environment
from ....module_utils.common.process import run
from ....module_utils.common.schema import Lock, LockedFile, LockRequest
from ....module_utils.common.secret_variables import redact
from ....module_utils.fetch.credentials import configure_git
from ....module_utils.fetch.sdists import unbuilt_settings
from ...catalogue.records import Build
from ...common.errors import LockError
from ...common.versions import version_key
from .. import companions

_UNDATED = ("torch", "torchvision", "torchaudio")
_NO_SOLUTION = 1  # uv exits with 2 if it cannot reach or read a source
# Source packages are built with these, from the lock, so no build fetches tools of a later day.
# pip is there so that `pip install` in the environment never reaches the system's pip.
_TOOLS = ("packaging", "pip", "setuptools", "wheel")
_OLD_TAGS = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


class File(TypedDict, total=False):
    name: str
    url: str
    path: str
    size: int
    hashes: dict[str, str]


class Package(TypedDict, total=False):
    """A table of pylock.toml."""

    name: str
    version: str
    sdist: File
    wheels: list[File]
    vcs: dict[str, str]


class _NoSolutionError(LockError):
    """The sources answered, and the requirements conflict."""


def resolve(request: LockRequest, pypi_index: str | None, pytorch_index: str, refresh: bool = False) -> Lock:
    """Return the lock's `wheels` and `git`. No address of an index is kept, so any mirror can serve the lock."""
    resolver = _Resolver(request, companions.build_of(request), pypi_index, pytorch_index, refresh)
    packages, added = resolver.with_matching_companions()
    from_pytorch = resolver.from_pytorch(added)
    git = request["git"]
    if git:
        git = {**git, "commit": next(row["vcs"]["commit-id"] for row in packages if "vcs" in row)}
    wheels = [_row(package, request, from_pytorch) for package in packages if "vcs" not in package]
    return {"wheels": wheels, "git": git}


@dataclass(frozen=True)
class _Resolver:
    """`added` are, throughout, the requirements that torch's build needs beyond the request's own."""

    request: LockRequest
    build: Build | None
    pypi_index: str | None
    pytorch_index: str
    refresh: bool

    def with_matching_companions(self) -> tuple[list[Package], list[str]]:
        """Resolve until every companion in the result fits torch. Return the packages, and what was added for that."""
        if self.build is None:
            return self._compile([]), []
        packages, added = self._first_solution(self.build)
        while True:
            versions = {package["name"]: package.get("version", "") for package in packages}
            strays = companions.strays(versions, self.from_pytorch(added), self.build, self.request)
            more = [companions.fitting(name, self.build) for name in strays]
            if set(more) <= set(added):
                return packages, added
            added = [*added, *more]
            packages = self._with_tools_for_torch(self.build, added)

    def from_pytorch(self, added: Sequence[str]) -> set[str]:
        """Return the packages that uv takes from PyTorch's index. It looks for all others on PyPI alone."""
        direct = companions.named([*self.request["requirements"], *added])
        return direct.intersection(companions.on_index(self.build, self.request))

    def _first_solution(self, build: Build) -> tuple[list[Package], list[str]]:
        """Resolve, if need be with companions from PyTorch's index: a mirror of PyPI may lack them."""
        added = list(build.from_index)
        try:
            return self._with_tools_for_torch(build, added), added
        except _NoSolutionError:
            unnamed = set(companions.on_index(build, self.request)) - self.from_pytorch(added)
            choices = [companions.fitting(name, build) for name in sorted(unnamed & build.companions.keys())]
            for count in range(1, len(choices) + 1):
                for more in combinations(choices, count):
                    with suppress(LockError):
                        return self._with_tools_for_torch(build, [*added, *more]), [*added, *more]
            raise

    def _with_tools_for_torch(self, build: Build, added: Sequence[str]) -> list[Package]:
        """Keep to the build tools that this torch can compile with, unless a package needs others."""
        if build.tools:
            with suppress(_NoSolutionError):
                return self._compile([*added, *(name + limit for name, limit in build.tools.items())])
        return self._compile(added)

    def _compile(self, added: Sequence[str]) -> list[Package]:
        request = self.request
        requirements = [*request["requirements"], *request["build_requirements"], *_TOOLS, *added]
        options = [f"--no-binary={name}" for name in request["source_builds"]]
        if git := request["git"]:
            requirements.append(f"{git['package']} @ git+{git['url']}@{git['commit']}")
            options.append(f"--no-binary={git['package']}")
        if self.refresh:
            options.append("--refresh")
        from_pytorch = self.from_pytorch(added)
        if request["as_of"]:
            # An exact pin needs no cut-off, and the dates on PyTorch's index are missing or those of a later copy.
            exact = {Requirement(item).name for item in request["requirements"] if "==" in item}
            options.append(f"--exclude-newer={request['as_of']}T00:00:00Z")
            options += [f"--exclude-newer-package={name}=false" for name in sorted({*exact, *_UNDATED, *from_pytorch})]
        index = f"{self.pytorch_index.rstrip('/')}/{request['torch_variant']}"
        try:
            return _uv(request, _project(requirements, from_pytorch, index), options, self.pypi_index)
        except _NoSolutionError as error:
            if self.build and "torch" in from_pytorch and _says_missing(error, self.build):
                raise LockError(
                    f"{redact(index)} lacks {self.build} for Python {request['python']} on "
                    f"{request['machine']}; a mirror may lag behind. Pin an older torch, name another mirror in "
                    "gpufleet_pytorch_index, or set gpufleet_sources: [pypi]"
                ) from None
            raise


def _says_missing(error: LockError, build: Build) -> bool:
    """Tell whether uv found no such torch at all, as opposed to a conflict with it."""
    said = " ".join(str(error).split())
    return f"there is no version of torch=={build.version} " in said or "Because torch was not found" in said


def locate(rows: Sequence[LockedFile], request: LockRequest, index: str) -> dict[str, str]:
    """Return the URLs that an index has for locked packages, by SHA-256 and by file name."""
    project = _project([f"{row['name']}=={row['version']}" for row in rows])
    found: dict[str, str] = {}
    sdists = [row["name"] for row in rows if not row["file"].endswith(".whl")]
    for package in _uv(request, project, ["--no-deps"], index, sdists):
        for file in filter(None, [package.get("sdist"), *package.get("wheels", ())]):
            url = file.get("url") or Path(file["path"]).as_uri()
            found |= {_file_name(file): url, file.get("hashes", {}).get("sha256", ""): url}
    return found


def find_sdist(requirement: str, request: LockRequest, index: str | None) -> tuple[str, str, str | None]:
    """Return the version, the URL and the listed SHA-256 of the newest source release that meets a requirement."""
    options = ["--no-deps"]
    if request["as_of"] and "==" not in requirement:
        options.append(f"--exclude-newer={request['as_of']}T00:00:00Z")
    (package,) = _uv(request, _project([requirement]), options, index, [Requirement(requirement).name])
    file = package["sdist"]
    return package["version"], file.get("url") or Path(file["path"]).as_uri(), file.get("hashes", {}).get("sha256")


def _uv(
    request: LockRequest, project: str, options: list[str], pypi_index: str | None, unbuilt: Sequence[str] = ()
) -> list[Package]:
    """Run uv. Of the packages in `unbuilt` it finds the source release, and does not run its setup.py."""
    command = [
        *(find_uv_bin(), "pip", "compile", "pyproject.toml", "--quiet", "--output-file=pylock.toml"),
        *(f"--python={sys.executable}", f"--python-version={request['python']}", "--only-binary=:all:"),
        f"--python-platform={request['machine']}-manylinux_{request['glibc'].replace('.', '_')}",
        *options,
    ]
    environment = _environment()
    if (git := request.get("git")) and "submodules" in git:
        command.append("--no-cache")  # the user's own uv must not find a checkout there that lacks submodules
        for path in git["submodules"] or [":(exclude)*"]:
            configure_git("submodule.active", path, environment)
    if pypi_index:
        environment["UV_DEFAULT_INDEX"] = pypi_index  # it may hold a login, which an argument would show to all users
    with tempfile.TemporaryDirectory(prefix="gpufleet-lock-") as folder:
        Path(folder, "pyproject.toml").write_text(project, encoding="utf-8")
        if constraints := request.get("constraints"):  # with its settings off, uv ignores those of a pyproject.toml
            Path(folder, "constraints.txt").write_text("\n".join(constraints), encoding="utf-8")
            command.append("--constraints=constraints.txt")
        if unbuilt:
            Path(folder, "unbuilt.toml").write_text(unbuilt_settings(unbuilt), encoding="utf-8")
            command += ["--config-file=unbuilt.toml", *(f"--no-binary={name}" for name in unbuilt)]
        result = run(command, env=environment, cwd=folder)
        if result.code != 0:
            kind = _NoSolutionError if result.code == _NO_SOLUTION else LockError
            raise kind(
                "the packages cannot be resolved; check your pins, `as_of` and the package sources. uv says:\n"
                + redact(result.tail(25))
            )
        packages: list[Package] = tomllib.loads(Path(folder, "pylock.toml").read_text(encoding="utf-8"))["packages"]
        for package in packages:  # a local index is named relative to the lock
            for file in filter(None, [package.get("sdist"), *package.get("wheels", ())]):
                if "path" in file:
                    file["path"] = os.path.normpath(Path(folder, file["path"]))
    return packages


def _environment() -> dict[str, str]:
    """Return uv's variables. Of the user's own settings, only those for the connection and the cache's place stay."""
    environment = {"UV_SYSTEM_CERTS": "1", **isolated_environment(keep=("UV_CACHE_DIR", "UV_NO_CACHE"))}
    if not environment.keys() & {"UV_CACHE_DIR", "UV_NO_CACHE"}:
        configured = run([find_uv_bin(), "cache", "dir", "--color=never"])  # a uv.toml may name it
        if configured.code == 0:
            environment["UV_CACHE_DIR"] = configured.tail(1)
    if environment.get("UV_CACHE_DIR"):
        environment["UV_CACHE_DIR"] = os.path.abspath(environment["UV_CACHE_DIR"])
    return {**environment, "GIT_TERMINAL_PROMPT": "0", "NO_COLOR": "1"}


def _project(requirements: list[str], from_pytorch: Collection[str] = (), pytorch_index: str = "") -> str:
    """Write the pyproject.toml. PyTorch's index also holds stale copies of common packages, so it serves only some."""
    lines = ["[project]", 'name = "gpufleet-lock"', 'version = "0"', f"dependencies = {json.dumps(requirements)}"]
    lines.append("[tool.uv.workspace]")  # or uv looks for one in the folders above, and takes its sources
    if from_pytorch:
        url = json.dumps(pytorch_index)
        lines += ["[[tool.uv.index]]", 'name = "pytorch"', f"url = {url}", "explicit = true", "[tool.uv.sources]"]
        lines += [f'{name} = {{index = "pytorch"}}' for name in sorted(from_pytorch)]
    return "\n".join(lines) + "\n"


def _row(package: Package, request: LockRequest, from_pytorch: Collection[str]) -> LockedFile:
    name = package["name"]
    from_source = name in request["source_builds"]
    file = package["sdist"] if from_source else _best_wheel(package["wheels"], request)
    if "sha256" not in file.get("hashes", {}):
        raise LockError(f"the index gives no SHA-256 for {_file_name(file)}; use a mirror that does")
    return {
        "name": name,
        "version": package["version"],
        "index": "pytorch" if name in from_pytorch else "pypi",
        "file": _file_name(file),
        "sha256": file["hashes"]["sha256"],
        "size": file.get("size"),
    }


def _best_wheel(wheels: list[File], request: LockRequest) -> File:
    python, minors = version_key(request["python"]), range(version_key(request["glibc"])[1], 4, -1)
    systems = [tag for minor in minors for tag in (f"manylinux_2_{minor}", _OLD_TAGS.get(minor)) if tag]
    platforms = [f"{system}_{request['machine']}" for system in (*systems, "linux")]
    abi = f"cp3{python[1]}"
    tags = [
        *cpython_tags(python, [f"{abi}m" if python < (3, 8) else abi], platforms),
        *compatible_tags(python, abi, platforms),
    ]
    order = {tag: position for position, tag in enumerate(tags)}

    def fit(wheel: File) -> tuple[int, BuildTag]:
        _, _, build, own = parse_wheel_filename(_file_name(wheel))
        return -min(order.get(tag, len(order)) for tag in own), build

    return max(wheels, key=fit)


def _file_name(file: File) -> str:
    return str(file.get("name") or unquote(urlsplit(file.get("url") or file["path"]).path).rpartition("/")[2])
