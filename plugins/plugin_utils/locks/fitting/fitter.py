"""Turn a request with packages of the user's into one that the solver can plan, or into a refusal."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ....module_utils.common.schema import Change, ConflictRow, Fit, Lock, StackPlan
from ....module_utils.fetch.credentials import with_login
from ...common.plan import Conflict
from ...inputs.projects import reader
from ...inputs.request import Request
from ...solver import refusal, solver
from ...solver.rules import Candidate, Problem, requirement
from ..locker import Locker
from . import completion, offers
from .completion import Completed
from .contents import WheelReader
from .exploration import Explorer
from .judging import Judge, target_of
from .search import Search, UnfitError
from .source_trees import SourceTrees


@dataclass(frozen=True)
class Fitter:
    locker: Locker
    cache: Path
    prefer: Mapping[str, str] = field(default_factory=dict)  # versions that stay, by package
    commits: Mapping[str, str] = field(default_factory=dict)  # and commits, by repository

    @property
    def trees(self) -> SourceTrees:
        return SourceTrees(self.cache, with_login(self.locker.network.mirrors("pypi")[0]))

    @property
    def judge(self) -> Judge:
        return Judge(self.locker, WheelReader(self.cache))

    def fit(self, problem: Problem) -> Fit | list[ConflictRow]:
        """Return the fit, or the conflicts. Raise LockError if a source does not answer."""
        completed = completion.complete(problem.request, problem.host.machine, self.locker, self.trees, self.commits)
        search = Search(Explorer(self.locker, self.trees, self.prefer), self.judge)
        attempt = partial(_attempt, search, problem, completed)
        try:
            return attempt(problem.request)
        except UnfitError as error:
            conflicts = _conflicts(error, _merged(problem, completed, problem.request))
            if problem.request.project and error.kind != "needs_torch":
                able = partial(_candidates, problem, completed)
                offer = offers.Offers(problem.request, completed.needs, attempt, able).smallest(error)
                conflicts = [_with_offer(conflict, offer) for conflict in conflicts]
            return [conflict.as_row() for conflict in conflicts]

    def misfits(self, stack: StackPlan, lock: Lock, driver: str | None) -> list[str]:
        """Describe each package of a stored lock that cannot work on the host."""
        named = {requirement(item).name for item in lock["request"]["requirements"]}
        found = self.judge.findings(lock["wheels"], lock["request"], target_of(stack, driver, named))
        return [finding.message for finding in found if finding.fatal]


def _merged(problem: Problem, completed: Completed, request: Request) -> Problem:
    return replace(problem, request=reader.merged(request, completed.needs, problem.catalogue.stacks[request.name]))


def _candidates(problem: Problem, completed: Completed, request: Request) -> list[Candidate]:
    return list(solver.valid(_merged(problem, completed, request)))


def _attempt(search: Search, problem: Problem, completed: Completed, request: Request) -> Fit:
    merged = _merged(problem, completed, request)
    if next(solver.valid(merged), None) is None:
        raise UnfitError("solver", "")
    return search.run(merged, completed)


def _conflicts(error: UnfitError, problem: Problem) -> list[Conflict]:
    label = problem.request.label
    if error.kind == "solver":
        return refusal.conflicts(problem)
    if error.kind == "needs_torch":
        return [Conflict("stack", str(error), "use the stack pytorch", label, {"stack": "pytorch"})]
    if error.package:
        way_out = f"do without {error.package}, or use another host; no release in its range runs here"
        return [Conflict(error.kind, str(error), way_out, label, {"packages": [error.package]})]
    return [Conflict(error.kind, str(error), "change the versions that are named, or set `as_of`", label)]


def _with_offer(conflict: Conflict, offer: tuple[Change, Fit] | None) -> Conflict:
    """Offer what was seen to resolve. A change of the host or its sources goes first: it keeps the project's pins."""
    ways = [offers.in_words(*offer)] if offer else []
    change = offer[0] if offer else Change()
    if conflict.change and not conflict.change.keys() & {"packages", "without", "pins"}:
        ways, change = [conflict.way_out, *ways], conflict.change
    way_out = ". Or ".join(ways) or "use another host; no change of the project's pins was found that helps"
    return replace(conflict, way_out=way_out, change=change)
