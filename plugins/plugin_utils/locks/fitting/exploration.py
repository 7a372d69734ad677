"""Resolve as plain uv would, with torch left open, to learn what the packages choose and which have no wheel."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from ....module_utils.common.schema import LockRequest, OtherIndex, Sdist
from ...catalogue import loader
from ...common.errors import LockError, NoSolutionError
from ...common.versions import version_key
from ...extensions import rows
from ...inputs.project_metadata import COMPILED, CUDA, LARGE, PURE
from ..locker import Locker
from ..resolvers import pypi, uv
from ..resolvers.uv import NeedsBuildError, Package
from .source_trees import Release, SourceTrees

COULD_COMPILE = "has no wheel for this Python, and would have to be compiled"
_ROUNDS = 60


@dataclass(frozen=True)
class Explored:
    packages: Mapping[str, Package]
    releases: Mapping[str, Release]  # of those that have no wheel, apart from the catalogue's extensions
    indexes: Mapping[str, OtherIndex]

    def version(self, name: str) -> str | None:
        return self.packages.get(name, {}).get("version")

    @property
    def glibc(self) -> int:
        """Return the minor version of the oldest glibc that has a wheel of each package."""
        tags = ([uv.file_name(file) for file in uv.wheels_of(package)] for package in self.packages.values())
        return max((min(map(_glibc_of, names)) for names in tags if names), default=0)


def _glibc_of(wheel: str) -> int:
    return min(map(int, re.findall(r"manylinux_2_(\d+)", wheel)), default=0)


@dataclass
class Explorer:
    locker: Locker
    trees: SourceTrees
    prefer: Mapping[str, str]
    _known: dict[tuple[str, str], Release] = field(default_factory=dict)
    _others_answer: bool = True

    def explore(
        self,
        request: LockRequest,
        torches: Sequence[str],
        others: Sequence[OtherIndex],
        may_compile: bool,
    ) -> Explored:
        """Resolve with one of these versions of torch, if any package wants it.

        `others` are asked only if that fails. `may_compile` lets any package with a few C files be compiled.
        """
        request = {**request, "constraints": [*request.get("constraints", ()), *_among(torches)]}
        self._read_pinned(request)
        try:
            return self._settle(request, (), may_compile)
        except NoSolutionError as error:
            if not others:
                raise
            without_others = str(error)
        if self._others_answer:
            try:
                return self._with_others(request, others, may_compile)
            except NoSolutionError:
                raise
            except LockError:
                self._others_answer = False
        unreachable = " or ".join(index["url"] for index in others)
        raise NoSolutionError(f"{without_others}\nThe project's index {unreachable} does not answer")

    def __post_init__(self) -> None:
        self._known |= self.trees.pure_releases()

    def _read_pinned(self, request: LockRequest) -> None:
        """Read the source releases of the pinned packages that have no wheel for this Python."""
        if pinned := [item for item in request["requirements"] if re.fullmatch(r"[\w.-]+==[\w.*]+", item)]:
            with suppress(NoSolutionError):
                for package in self.locker.from_pypi(partial(pypi.files_of_pinned, pinned, request)):
                    if not uv.wheels_of(package) and not _is_offered(package):
                        self._release(package, request)

    def take_as_complete(self, name: str, version: str) -> None:
        """Look for no dependencies of a release, which is installed with its own."""
        self._known[name, version] = Release(format=0, kind=PURE, requires=[], to_build=[], error="")

    def _with_others(self, request: LockRequest, others: Sequence[OtherIndex], may_compile: bool) -> Explored:
        """Take from the other indexes those packages of which the main one has no wheel at all."""
        indexes = dict(request.get("indexes", {}))
        for name, package in self._settle(request, others, may_compile).packages.items():
            if uv.wheels_of(package) and name not in indexes and not self._has_wheel(name, request):
                wanted = f"{name}=={package['version']}"
                indexes[name] = next(index for index in others if pypi.is_on(index, wanted, request))
        named = [*request["requirements"], *indexes]  # uv looks up only direct requirements in an index of their own
        return self._settle({**request, "indexes": indexes, "requirements": named}, (), may_compile)

    def _has_wheel(self, name: str, request: LockRequest) -> bool:
        wanted = next((item for item in request["requirements"] if re.match(rf"{name}[<>=!~]", item)), name)
        return self.locker.from_pypi(lambda index: any(pypi.wheels_below(wanted, request, index)))

    def _settle(self, request: LockRequest, others: Sequence[OtherIndex], may_compile: bool) -> Explored:
        """Resolve again for each source release that uv meets, until all in the result are known and of use."""
        compiled = set(request["source_builds"])
        large = {name: release for (name, _), release in self._known.items() if release["kind"] == LARGE}
        # These must come as wheels. Knowing that early spares uv long searches for what would go with an old NumPy.
        refused = {name: release for name, release in large.items() if name not in compiled}
        met: set[tuple[str, str]] = set()
        for _ in range(_ROUNDS):
            try:
                packages = self.locker.from_pypi(partial(uv.resolve, self._query(request, others, refused, met)))
            except NeedsBuildError as error:
                packages = [{"name": error.name, "version": error.version}]
                was_cut_short = True
            except NoSolutionError as error:
                blamed = {name: release for name, release in refused.items() if mentions(str(error), name)}
                allowed = [name for name in blamed if may_compile and blamed[name]["kind"] == COMPILED]
                if not allowed:
                    raise NoSolutionError("\n".join([str(error), *map(_why_refused, blamed.items())])) from None
                compiled.update(allowed)
                refused = {name: release for name, release in refused.items() if name not in allowed}
                continue
            else:
                was_cut_short = False
            unbuilt = [each for each in packages if not (uv.wheels_of(each) or "vcs" in each or _is_offered(each))]
            releases = {each["name"]: self._release(each, request) for each in unbuilt}
            met |= {(each["name"], each["version"]) for each in unbuilt}
            useless = {k: v for k, v in releases.items() if v["kind"] not in (PURE, CUDA) and k not in compiled}
            refused |= useless
            if not useless and not was_cut_short:
                return Explored({each["name"]: each for each in packages}, releases, request.get("indexes", {}))
        raise NoSolutionError(f"uv has gone through {_ROUNDS} source releases without a result; pin the packages")

    def _query(
        self,
        request: LockRequest,
        others: Sequence[OtherIndex],
        refused: Collection[str],
        met: Collection[tuple[str, str]],
    ) -> uv.Query:
        requirements, options = pypi.whole_input(request, ())
        options += [f"--only-binary={name}" for name in refused]
        for index in others:
            options.append(f"--{'find-links' if index['kind'] == 'links' else 'index'}={index['url']}")
        if others:
            options.append("--index-strategy=unsafe-best-match")
        if self.locker.refresh:
            options.append("--refresh")
        offered = {name: rows.named(name)[0] for name in loader.offered() if _is_offered({"name": name})}
        # Where a compiled release has a wheel for this Python, that tells best what it requires.
        known = {key: each["requires"] for key, each in self._known.items() if each["kind"] == PURE or key in met}
        known |= {(name, ""): row.get("requirements", []) for name, row in offered.items()}
        sdists = [
            Sdist(name=name, version=version, requires=known[name, version], pure=False) for name, version in known
        ]
        prefer = {**{name: row["release"]["version"] for name, row in offered.items()}, **self.prefer}
        query = uv.Query(request, requirements, options, sdists, request.get("indexes", {}), prefer)
        return replace(query, may_build=bool(request["git"]))  # uv itself reads the stack's repository

    def _release(self, package: Package, request: LockRequest) -> Release:
        key = (package["name"], package["version"])
        if key not in self._known:
            if "sdist" in package:
                url, sha256 = package["sdist"]["url"], package["sdist"].get("hashes", {}).get("sha256")
            else:
                _, url, sha256 = self.locker.from_pypi(partial(pypi.find_sdist, "==".join(key), request))
            self._known[key] = self.trees.release(url, sha256 or pypi.sha256_at(url))
            self.trees.note(*key, self._known[key])
        return self._known[key]


def _is_offered(package: Package) -> bool:
    """Tell whether a package is one of the catalogue's extensions that have only a source release."""
    return any(row.get("release", {}).get("package") == package["name"] for row in rows.named(package["name"]))


def _among(torches: Sequence[str]) -> list[str]:
    """Write a set of versions as a range with gaps."""
    if not torches:
        return []
    low, high = min(torches, key=version_key), max(torches, key=version_key)
    between = {b.version for b in loader.load().builds if version_key(low) < version_key(b.version) < version_key(high)}
    gaps = "".join(f",!={version}" for version in sorted(between - set(torches), key=version_key))
    return [f"torch=={low}" if low == high else f"torch>={low},<={high}{gaps}"]


def mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", text))


def _why_refused(pair: tuple[str, Release]) -> str:
    name, release = pair
    if release["error"]:
        return f"The source release of {name} is of no use: {release['error'].strip().splitlines()[-1].strip()}"
    if release["kind"] == COMPILED:
        return f"{name} {COULD_COMPILE}"
    return f"{name} has no wheel for this Python, and so large a package is compiled only if it is in `source_builds`"
