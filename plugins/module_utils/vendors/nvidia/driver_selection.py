"""Point a package manager at one branch of the driver, and ask it what that branch holds."""

from __future__ import annotations

import re
from typing import Literal, Sequence

from ...common.errors import HostError
from ...common.schema import DriverPlan, DriverRecord
from ...packages.guard import Preview, UnresolvableError
from ...packages.managers import Apt, Manager, Rpm
from . import repositories
from .driver_names import branch_of, branch_packages, driver_packages, removable

Companion = Literal["fabric_manager", "imex"]  # by its key in the plan
COMPANIONS: dict[Companion, str] = {"fabric_manager": "Fabric Manager", "imex": "IMEX"}
_WAY_OUT = "set another nvidia_driver_source or nvidia_driver_branch"


def follow_archive(manager: Manager, plan: DriverPlan) -> DriverPlan:
    """Return the plan for the branch that a distribution's archive holds today.

    Debian moves its packages to a newer branch, and Ubuntu turns an old branch's packages into pointers to a newer
    one. That branch is taken if it is at most the plan's `last_branch`. The stacks still suit it, since a driver runs
    every older CUDA.
    """
    if plan["source"] != "distribution" or not isinstance(manager, Apt):
        return plan
    try:
        preview = manager.preview_despite_holds(plan["packages"])
    except UnresolvableError:  # an old driver may be in the way; the transaction itself is checked without it
        _require_offered(manager, plan, plan["packages"])
        return plan
    # What is installed at the archive's version is missing from a preview.
    current = {name: version for name, version in manager.installed().items() if name in plan["packages"]}
    kept = {name: version for name, version in current.items() if version in manager.versions(name)}
    preview = Preview({**kept, **preview.added}, preview.removed)
    branch = max((branch_of(version) or 0 for version in branch_packages(preview.added).values()), default=0)
    if not plan["branch"] < branch <= plan.get("last_branch", 0):
        require_branch(plan, preview)
        return plan
    return _moved_to(plan, branch)


def follow_record(plan: DriverPlan, record: DriverRecord | None) -> DriverPlan:
    """Return the plan for the branch that an earlier step of this run took from the archive."""
    if not record or record["source"] != plan.get("source"):
        return plan
    if plan["branch"] < record["branch"] <= plan.get("last_branch", 0):
        return _moved_to(plan, record["branch"])
    return plan


def _moved_to(plan: DriverPlan, branch: int) -> DriverPlan:
    moved: DriverPlan = {**plan, "branch": branch}
    for key in ("packages", "fabric_manager", "imex"):
        if key in plan:
            moved[key] = [name.replace(str(plan["branch"]), str(branch)) for name in plan[key]]
    return moved


def require_branch(plan: DriverPlan, preview: Preview) -> None:
    """Refuse a transaction that brings another branch, which may not drive the GPU."""
    for name, version in branch_packages(preview.added).items():
        if branch_of(version) != plan["branch"]:
            raise HostError(f"branch {plan['branch']} would bring {name} {version}; {_WAY_OUT}")


def check_successor(manager: Manager, plan: DriverPlan) -> None:
    """Check all that can be known of the new driver before the old one is taken away."""
    if isinstance(manager, Rpm) and plan["stream"] and not manager.delivered:
        manager.require_stream(plan["stream"])
        return
    _require_offered(manager, plan, [*_pinning_packages(manager, plan), *plan["packages"]])
    if plan["source"] == "nvidia":  # its pins decide the transaction, and they are not in place yet
        if not manager.delivered:
            _newest_of_branch(manager, plan, plan["packages"][0])
    elif isinstance(manager, Apt):
        try:
            preview = manager.preview_despite_holds(plan["packages"])
        except UnresolvableError:  # the old packages are in the way; it is checked again without them
            return
        manager.judge("install", plan["packages"], preview, removable(manager.installed()))


def select_packages(manager: Manager, plan: DriverPlan) -> list[str]:
    """Make the planned branch the package manager's choice, and return what to ask it for."""
    if isinstance(manager, Rpm) and not manager.delivered:  # delivered packages are of one branch already
        if plan["stream"]:
            manager.enable_stream(plan["stream"])
        elif not manager.is_yum:
            _exclude_other_branches(manager, plan)
    if isinstance(manager, Apt):
        repositories.pin_version(manager.root, _version_to_pin(manager, plan))
    if pinning := _pinning_packages(manager, plan):
        manager.install(pinning, removable(manager.installed()))
    return [
        manager.exact(name, _newest_of_branch(manager, plan, name)) if name in plan["same_version"] else name
        for name in plan["packages"]
    ]


def at_version(manager: Manager, names: Sequence[str], version: str) -> tuple[str, str] | None:
    """Find the first package that is on offer at a driver's version. Return its name, alone and with that version."""
    for name in names:
        for offered in manager.versions(name):
            if driver_packages({name: offered}).get(name) == version:
                return name, manager.exact(name, offered)
    return None


def companion(manager: Manager, title: str, names: Sequence[str], version: str) -> tuple[str, str]:
    """Find a program that works only with a driver of its own version."""
    if found := at_version(manager, names, version):
        return found
    raise HostError(f"{title} must be exactly {version}, and the repositories lack that; try the other source")


def _version_to_pin(manager: Apt, plan: DriverPlan) -> str | None:
    """Return the release that apt must be told to choose, where its own choice would be wrong.

    Debian builds the open module apart from the libraries, and a security update can bring only the libraries.
    """
    if manager.delivered:
        return None
    if plan.get("pin_version"):
        return _newest_of_branch(manager, plan, plan["packages"][0])
    if plan["source"] != "distribution":
        return None
    offered = {name: manager.versions(name) for name in plan["packages"]}
    newest = branch_packages({name: versions[0] for name, versions in offered.items() if versions})
    if len(set(newest.values())) > 1:
        return newest.get(plan["packages"][0])
    return None


def _pinning_packages(manager: Manager, plan: DriverPlan) -> list[str]:
    """Leave out those that a pack lacks. It holds only one branch."""
    return [name for name in plan["first"] if not manager.delivered or manager.versions(name)]


def _exclude_other_branches(manager: Rpm, plan: DriverPlan) -> None:
    """Hide the other branches where there are no module streams. The version locks take over after the install."""
    offered = {branch_of(version) for version in manager.versions(plan["packages"][0])}
    for branch in sorted(branch for branch in offered if branch and branch != plan["branch"]):
        manager.options += [f"--exclude={name}-{branch}.*-*.*" for name in ("*nvidia*", "cuda-drivers*")]


def _newest_of_branch(manager: Manager, plan: DriverPlan, name: str) -> str:
    versions = manager.versions(name)
    for version in versions:
        if branch_of(version) == plan["branch"]:
            return version
    branches = {branch for branch in map(branch_of, versions) if branch}
    raise HostError(f"the host's repositories have no {name} of branch {plan['branch']}{_only(branches)}; {_WAY_OUT}")


def _require_offered(manager: Manager, plan: DriverPlan, names: Sequence[str]) -> None:
    for name in names:
        if manager.versions(name):
            continue
        branches: set[int] = set()
        start, branch, end = name.partition(str(plan["branch"]))
        if branch and isinstance(manager, Apt):
            pattern = re.compile(rf"{re.escape(start)}(\d+){re.escape(end)}")
            branches = {int(found[1]) for found in map(pattern.fullmatch, manager.names_starting(start)) if found}
        raise HostError(f"{name} is not in the host's repositories{_only(branches)}; {_WAY_OUT}")


def _only(branches: set[int]) -> str:
    return f" (they have branch {', '.join(map(str, sorted(branches)))})" if branches else ""
