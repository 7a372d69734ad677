"""The newest pins that work on every host of a group that must train together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ...module_utils.common.schema import HostPlan
from ..catalogue.records import Catalogue
from ..common.versions import version_key
from ..inputs.host import Host
from ..inputs.request import Request
from ..vendors import host_rules
from . import rules, solver
from .decisions import PINNED
from .rules import Candidate

Choice = tuple[str | None, str, str, str]  # the stack's version, torch, variant, Python
Kinds = Mapping[Host, Sequence[str]]  # each kind of host, without a name, and the names of those that are like it


def find(
    hosts: Sequence[Host], request: Request, sources: Sequence[str], catalogue: Catalogue
) -> tuple[Request | None, str]:
    """Return the request with the pins that give every host the same software, or else None and why there is none."""
    kinds: dict[Host, list[str]] = {}
    for host in hosts:
        kinds.setdefault(replace(host, name=""), []).append(host.name)
    wanted, request = request.optional_extras, replace(request, optional_extras=())
    choices = {host: _choices(host, request, sources, catalogue) for host in kinds}
    if not (shared := _shared(choices.values())):
        return None, _why_not(choices, kinds)
    for extra in wanted:
        trial = replace(request, extras=sorted({*request.extras, extra}))
        if with_extra := _shared(_choices(host, trial, sources, catalogue) for host in kinds):
            request, shared = trial, with_extra
    ranked = rules.candidates(solver.problem_of(_weakest(list(kinds)), request, sources, catalogue))
    best = next(candidate for candidate in ranked if _choice(candidate) in shared)
    version, torch, variant, python = _choice(best)
    build = {"torch": torch, "variant": variant}
    if not best.build.has_torch:
        build = {"cuda": variant.removeprefix("cu")} if best.build.toolkit else {"variant": variant}
    request = replace(request, version=version, pins={**request.pins, **build, "python": python})
    plans = [solver.solve(host, [request], sources, catalogue)["stacks"][request.label] for host in kinds]
    # A recipe lists each setting's values from the most demanding to the least.
    settings = {
        key: max(values, key=order.index)
        for key, order in best.recipe.settings.items()
        if len(values := {plan["settings"][key] for plan in plans}) > 1
    }
    return replace(request, pins={**request.pins, **settings}), ""


def entry(request: Request) -> dict[str, object]:
    """Return what to put in the group's `gpufleet_stacks`."""
    parts = {"name": request.name, "env": request.env, "version": request.version, "extras": list(request.extras)}
    return {**{key: value for key, value in parts.items() if value}, "pins": dict(request.pins)}


def credit(plan: HostPlan, asked: Sequence[Request]) -> None:
    """Correct the reasons of the pins that `find` added, which the solver takes for the user's."""
    for request in asked:
        reasons = plan["stacks"].get(request.label, {}).get("reasons", {})
        for key in reasons.keys() - {*request.pins, request.version and request.name}:
            reasons[key] = reasons[key].replace(PINNED, "common to the group")


def _choice(candidate: Candidate) -> Choice:
    return candidate.recipe.version, candidate.build.version, candidate.build.variant, candidate.python


def _choices(host: Host, request: Request, sources: Sequence[str], catalogue: Catalogue) -> set[Choice]:
    if host_rules.host_conflicts(host, catalogue):
        return set()
    return set(map(_choice, solver.valid(solver.problem_of(host, request, sources, catalogue))))


def _shared(choices: Iterable[set[Choice]]) -> set[Choice]:
    return set.intersection(*choices)


def _weakest(hosts: Sequence[Host]) -> Host:
    """Make up a host with all the cards and the oldest driver. It only ranks choices that each host has accepted."""
    known = [driver for host in hosts if host.gpus and (driver := host.driver)]
    gpus = tuple(dict.fromkeys(gpu for host in hosts for gpu in host.gpus))
    return replace(hosts[0], gpus=gpus, driver=min(known, key=version_key, default=None) or "999")


def _why_not(choices: Mapping[Host, set[Choice]], kinds: Kinds) -> str:
    if unable := [name for host, own in choices.items() if not own for name in kinds[host]]:
        return f"it cannot run on {', '.join(unable)} at all; follow the way out in that plan, or leave the host out"
    needed = list(choices)
    for host in choices:  # keep only those without which the rest could agree
        if not _shared(choices[other] for other in needed if other is not host):
            needed.remove(host)
    parts = []
    for host in needed:
        torches = sorted({torch for _, torch, _, _ in choices[host]}, key=version_key)
        variants = ", ".join(sorted({variant for _, _, variant, _ in choices[host]}))
        span = " to ".join(dict.fromkeys([torches[0], torches[-1]]))
        parts.append(f"{', '.join(kinds[host])} can have torch {span} ({variants})")
    return f"no build suits them all: {'; '.join(parts)}. Split the group, or bring their drivers and systems closer"
