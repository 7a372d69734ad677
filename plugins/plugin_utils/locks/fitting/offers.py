"""Find the smallest change with which a refused project resolves and runs. Each is tried before it is offered."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import cast

from ....module_utils.common.schema import Change, Fit
from ...catalogue import loader
from ...catalogue.records import NO_TORCH
from ...catalogue.stacks import APEX
from ...common.versions import version_key
from ...inputs.projects.needs import Needs
from ...inputs.projects.options import ProjectOptions
from ...inputs.request import Request
from ...solver.rules import Candidate, requirement
from .exploration import mentions
from .search import UnfitError

_TORCHES_TRIED = 3
_MOST_CHANGES = 20


@dataclass(frozen=True)
class Offers:
    request: Request
    needs: Needs
    fit: Callable[[Request], Fit]  # raises UnfitError
    candidates: Callable[[Request], list[Candidate]]

    def smallest(self, error: UnfitError) -> tuple[Change, Fit] | None:
        for start in self._starts(error):
            if found := self._loosen(start):
                return self._tighten(*found)
        return None

    def _starts(self, error: UnfitError) -> Iterator[Change]:
        """Yield the changes to begin with, smallest first."""
        if not self.candidates(self.request):
            yield from self._other_torches()
            return
        if error.kind == "packages" and self.request.last_commit and not self.request.as_of:
            yield {"as_of": self.request.last_commit}
        yield {}

    def _other_torches(self) -> Iterator[Change]:
        """Leave out the extensions that cannot run here, and if that is not enough, pin the nearest torch that can."""
        free: Change = {"unpin": ["torch"]}
        compiled = {requirement(item).name for item in self.needs.requirements} & {*loader.offered(), APEX}
        compiled |= {extension["name"] for extension in self.needs.extensions}
        unable = [name for name in sorted(compiled) if not self._has({**free, "without": sorted(compiled - {name})})]
        if self.needs.name in unable:
            return
        base: Change = {"without": unable} if unable else {}
        if self._has(base):
            yield base
            return
        ranges = [item.specifier for item in map(requirement, self.needs.requirements) if item.name == "torch"]
        wanted = [v for v in every_torch() if all(v in each for each in ranges)]
        able = {each.build.version for each in self.candidates(self._changed({**base, **free}))}
        last_of_series = {version_key(version)[:2]: version for version in sorted(able, key=version_key)}
        pivot = version_key(wanted[0]) if wanted else (0,)
        newer = [version for version in last_of_series.values() if version_key(version) >= pivot]
        nearest = [*newer, *reversed([version for version in last_of_series.values() if version not in newer])]
        for version in nearest[:_TORCHES_TRIED]:
            yield {**base, "pins": {"torch": version}}

    def _has(self, change: Change) -> bool:
        return bool(self.candidates(self._changed(change)))

    def _loosen(self, change: Change) -> tuple[Change, Fit] | None:
        """Free the versions of the project's packages that each failure names, or else leave one out."""
        for _ in range(_MOST_CHANGES):
            try:
                return change, self.fit(self._changed(change))
            except UnfitError as error:
                if "as_of" in change or not (more := self._blame(error, change)):
                    return None
                change = more
        return None

    def _blame(self, error: UnfitError, change: Change) -> Change | None:
        items = list(map(requirement, [*self.needs.requirements, *self.needs.constraints, *self.needs.overrides]))
        done = {*change.get("unpin", ()), *change.get("without", ())}
        suspects = [item for item in items if mentions(error.package or error.details, item.name)]
        pinned = sorted({item.name for item in suspects if item.specifier and item.name != "torch"} - done)
        if pinned:
            return {**change, "unpin": [*change.get("unpin", ()), *pinned]}
        missing = error.package or next((i.name for i in suspects if _is_missing(error.details, i.name)), None)
        if missing and missing not in change.get("without", ()):
            return {**change, "without": [*change.get("without", ()), missing]}
        if "torch" not in done and "pins" not in change and any(i.name == "torch" and i.specifier for i in items):
            return {**change, "unpin": [*change.get("unpin", ()), "torch"]}
        return None

    def _tighten(self, change: Change, fit: Fit) -> tuple[Change, Fit]:
        """Take back each freed version that it can do without, on the Python that was found."""
        for name in change.get("unpin", []):
            smaller: Change = {**change, "unpin": [other for other in change["unpin"] if other != name]}
            try:
                request = self._changed(smaller)
                change, fit = (
                    smaller,
                    self.fit(replace(request, pins={**request.pins, "python": fit["pins"]["python"]})),
                )
            except UnfitError:
                continue
        return cast(Change, {key: value for key, value in change.items() if value}), fit

    def _changed(self, change: Change) -> Request:
        request, project = self.request, cast(ProjectOptions, self.request.project)
        project = {
            **project,
            "unpin": [*project["unpin"], *change.get("unpin", ())],
            "without": [*project["without"], *change.get("without", ())],
        }
        pins = {**request.pins, **{key: str(value) for key, value in change.get("pins", {}).items()}}
        return replace(request, project=project, pins=pins, as_of=change.get("as_of", request.as_of))


def every_torch() -> list[str]:
    return [build.version for build in loader.load().builds]


def _is_missing(said: str, name: str) -> bool:
    """Tell whether no release of a package can be had at all."""
    signs = (f"{name} was not found", f"release of {name} is of no use", f"{name} has no wheel for this Python")
    return any(sign in said for sign in signs)


def in_words(change: Change, fit: Fit) -> str:
    flags = [f"--pin {key}={value}" for key, value in change.get("pins", {}).items()]
    flags += [f"--as-of {change['as_of']}"] if "as_of" in change else []
    flags += [f"--unpin {','.join(change['unpin'])}"] if "unpin" in change else []
    flags += [f"--without {','.join(change['without'])}"] if "without" in change else []
    pins = fit["pins"]
    build = "" if pins["torch"] == NO_TORCH else f" with torch {pins['torch']}+{pins['variant']}"
    return f"add {' '.join(flags)}, which resolves{build} on Python {pins['python']}"
