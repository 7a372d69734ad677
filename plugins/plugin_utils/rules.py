"""The candidates for a stack, best first, and the rules that each must pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..module_utils.fatbin import runs_on
from .catalogue import APEX, SOURCES, Build, Catalogue, Recipe
from .drivers import branch, branch_range, meets
from .host import Host
from .request import Request
from .versions import number, starts_with, within

_DEFAULT_GCC = 13  # for builds with no CUDA, where no nvcc sets a ceiling


@dataclass(frozen=True)
class Problem:
    """All that decides one stack on one host. `driver` is the installed one, or else the recommended."""

    host: Host
    request: Request
    driver: str | None
    sources: Sequence[str]
    catalogue: Catalogue


@dataclass(frozen=True)
class Candidate:
    recipe: Recipe
    build: Build
    python: str

    @property
    def gcc_range(self) -> range:
        return range(self.build.gcc, (self.build.toolkit.gcc if self.build.toolkit else _DEFAULT_GCC) + 1)

    def capabilities(self, host: Host) -> list[str]:
        """Those of the GPUs that it would run on: none for a CPU build."""
        return host.capabilities if self.build.toolkit else []


@dataclass(frozen=True)
class Violation:
    """A broken rule, and the change to the request or host that mends it. No change does, if `fix` is empty.

    The kind is `pin` when the candidate is merely not what the user asked for.
    """

    kind: str
    message: str
    fix: dict[str, Any] = field(default_factory=dict)


def candidates(problem: Problem) -> Iterator[Candidate]:
    """Recipes in their order; within each the newest torch, then its best build, then the best Python."""
    for recipe in problem.catalogue.stacks[problem.request.name].recipes:
        builds = [
            build
            for build in problem.catalogue.builds
            if build.machine == problem.host.machine
            and build.machine in recipe.machines
            and within(build.version, recipe.torch)
            and (not build.unconfirmed or problem.request.pins.get("variant") == build.variant)
            and (not recipe.cuda or (build.toolkit and within(build.toolkit.version, recipe.cuda["range"])))
        ]
        for build in sorted(builds, key=lambda build: _rank(build, recipe, problem), reverse=True):
            yield from (Candidate(recipe, build, python) for python in recipe.python if python in build.pythons)


def violations(candidate: Candidate, problem: Problem) -> list[Violation]:
    return [broken for rule in (_pins, _recipe, _gpus, _driver, _system) for broken in rule(candidate, problem)]


def is_native(build: Build, driver: str | None) -> bool:
    """Whether the driver is as new as the build's CUDA, so that no compatibility mode is needed."""
    return bool(build.toolkit and driver and branch(driver) >= build.toolkit.branch)


def preferred_variant(problem: Problem) -> dict[str, str] | None:
    capabilities = problem.host.capabilities
    rows = problem.catalogue.preferred_variants
    return next((dict(row) for row in rows if capabilities and number(capabilities[-1]) < number(row["below"])), None)


def cudnn_fits(build: Build, problem: Problem) -> bool:
    capabilities = problem.host.capabilities
    if not build.cudnn or not capabilities:
        return True
    return number(capabilities[0]) >= number(problem.catalogue.cudnn_floor(build.cudnn))


def below_floor(feature: str, capabilities: Sequence[str], catalogue: Catalogue) -> str | None:
    """Why the GPUs cannot run a feature at all, or None."""
    row = catalogue.features.get(feature)
    if row and row.floor and capabilities and number(capabilities[0]) < number(row.floor):
        gpu = "this GPU" if len(capabilities) == 1 else "the oldest GPU here"
        return f"{feature} needs compute capability {row.floor}; {gpu} has {capabilities[0]}"
    return None


def _rank(build: Build, recipe: Recipe, problem: Problem) -> tuple[Any, ...]:
    release = (cudnn_fits(build, problem), build.version == recipe.prefer_torch, number(build.version))
    if not build.toolkit:
        return (*release, not problem.host.gpus)
    cuda = number(build.toolkit.version)
    native = is_native(build, problem.driver)
    preferred = (preferred_variant(problem) or {}).get("variant") == build.variant
    # Beyond the driver's own CUDA, the smallest step is the safest.
    nearest = cuda if native else tuple(-part for part in cuda)
    return (*release, False, preferred, native, native and "pypi" in build.sources, nearest)


def _pins(candidate: Candidate, problem: Problem) -> Iterator[Violation]:
    recipe, build, request = candidate.recipe, candidate.build, problem.request
    actual = {
        "python": candidate.python,
        "torch": build.version,
        "variant": build.variant,
        "cuda": build.toolkit.version if build.toolkit else None,
        "cudnn": build.cudnn,
    }
    if request.version not in (None, recipe.version):
        yield Violation("pin", "another version is asked for", {"version": recipe.version})
    for key, value in request.pins.items():
        if key in actual and not starts_with(actual[key], value):
            yield Violation("pin", f"another {key} is pinned", {"pins": {key: actual[key]}})
        elif key == "gcc" and int(value) not in (fits := candidate.gcc_range):
            message = f"{build} compiles with gcc {fits[0]} to {fits[-1]}, not {value}"
            yield Violation("compiler", message, {"pins": {key: str(fits[-1])}})
        elif key not in (*actual, "gcc", *recipe.packages, *recipe.settings):
            yield Violation("stack", f"{recipe} is installed without {key}", {"pins": {key: None}})
    if problem.host.gpus and not build.toolkit and request.pins.get("variant") != "cpu":
        yield Violation("pin", "a CPU build would leave the GPUs idle", {"pins": {"variant": "cpu"}})


def _recipe(candidate: Candidate, problem: Problem) -> Iterator[Violation]:
    recipe, request = candidate.recipe, problem.request
    capabilities = candidate.capabilities(problem.host)
    if recipe.capability and not (capabilities and all(within(cc, recipe.capability["range"]) for cc in capabilities)):
        has = f"this host has {' and '.join(capabilities)}" if capabilities else "this host has no GPU"
        needs = f"{recipe} needs compute capability {recipe.capability['range']} ({recipe.capability['why']})"
        yield Violation("capability", f"{needs}; {has}")
    for key, choices in recipe.settings.items():
        if value := request.pins.get(key):
            fix = {"pins": {key: None}}
            if reason := below_floor(value, capabilities, problem.catalogue):
                yield Violation("capability", reason, fix)
            elif value not in choices:
                yield Violation("stack", f"{recipe} offers {key} {' or '.join(choices)}, not {value}", fix)
    for extra in request.extras:
        if extra == APEX and not capabilities:
            yield Violation("capability", "Apex is compiled for a GPU, and none is used", {"without": {extra: None}})
        elif extra not in recipe.extras:
            reason = below_floor(extra, capabilities, problem.catalogue)
            kind, message = ("capability", reason) if reason else ("stack", f"{recipe} is not offered with {extra}")
            yield Violation(kind, message, {"without": {extra: None}})


def _gpus(candidate: Candidate, problem: Problem) -> Iterator[Violation]:
    build = candidate.build
    for capability in candidate.capabilities(problem.host):
        if not any(runs_on(sm, capability) for sm in build.architectures):
            card = next(gpu for gpu in problem.host.gpus if gpu.compute_capability == capability)
            held = " ".join(f"sm_{sm}" for sm in build.architectures)
            yield Violation("arch", f"{build} holds code for {held}, and none of it runs on {card}")


def _driver(candidate: Candidate, problem: Problem) -> Iterator[Violation]:
    toolkit, host = candidate.build.toolkit, problem.host
    if toolkit and host.gpus and problem.driver and not meets(problem.driver, toolkit.floor):
        last = branch_range(host, problem.catalogue)[1]
        has = f"this host has {host.driver}" if host.driver else f"the branch for this host is {branch(problem.driver)}"
        message = f"{candidate.build} needs driver {toolkit.floor} or later for CUDA {toolkit.version}; {has}"
        yield Violation("driver", message, {} if last and branch(toolkit.floor) > last else {"driver": toolkit.floor})


def _system(candidate: Candidate, problem: Problem) -> Iterator[Violation]:
    build, recipe, host = candidate.build, candidate.recipe, problem.host
    needed, needer = max((build.glibc, str(build)), (recipe.glibc, str(recipe)), key=lambda pair: number(pair[0]))
    if host.glibc and number(host.glibc) < number(needed):
        message = f"{needer} needs glibc {needed}; {host.os or 'this host'} has {host.glibc}"
        yield Violation("glibc", message, {"glibc": needed})
    if not set(build.sources) & set(problem.sources):
        message = f"{build} is only on {SOURCES[build.sources[0]]}, which is not configured or does not answer"
        yield Violation("source", message, {"source": build.sources[0]})
