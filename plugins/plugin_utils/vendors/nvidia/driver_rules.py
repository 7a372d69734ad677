"""Tell which of NVIDIA's drivers can serve a host's GPUs."""

from ....module_utils.common.schema import DriverAdvice
from ...catalogue.records import Catalogue
from ...common.plan import Conflict
from ...common.versions import version_key
from ...inputs.host import Host


def branch(driver: str) -> int:
    return version_key(driver)[0]


def meets(driver: str, floor: str) -> bool:
    """Tell whether a driver is new enough.

    A driver given as a branch alone, such as 525, stands for that branch's last release.
    """
    return version_key(driver) >= version_key(floor)[: len(version_key(driver))]


def branch_range(host: Host, catalogue: Catalogue) -> tuple[int, int | None]:
    """Return the first and last branch that drive all the host's GPUs."""
    generations = [catalogue.generation(capability) for capability in host.capabilities]
    lasts = [generation.last for generation in generations if generation.last]
    return max((generation.first for generation in generations), default=0), min(lasts, default=None)


def recommend(host: Host, catalogue: Catalogue) -> DriverAdvice | None:
    """Return the best maintained driver for all the host's GPUs."""
    first, last = branch_range(host, catalogue)
    fitting = [row for row in catalogue.drivers if first <= branch(row.version) <= (last or branch(row.version))]
    system = catalogue.systems.get(host.os or "")
    if system and system.last_driver:
        fitting = [row for row in fitting if branch(row.version) <= system.last_driver] or fitting
    for row in fitting:
        if modules := [module for module in row.modules if module in kernel_modules(host, catalogue)]:
            return {
                "branch": branch(row.version),
                "version": row.version,
                "kernel_module": modules[0],
                "reason": row.why,
            }
    return None


def driver_conflicts(host: Host, catalogue: Catalogue) -> list[Conflict]:
    cards = sorted(set(host.gpus), key=lambda gpu: (version_key(gpu.compute_capability or "0"), gpu.name))
    oldest, newest = cards[0], cards[-1]
    first, last = branch_range(host, catalogue)
    ends, starts = f"{oldest} is supported up to branch {last}", f"{newest} needs branch {first} or later"
    apart = f"move {oldest.name} or {newest.name} to another host, or plan for one of them with --gpu or gpufleet_gpus"
    if last and first > last:
        return [Conflict("driver_lacks_gpu", f"no one driver serves all the cards: {ends} and {starts}", apart)]
    if not kernel_modules(host, catalogue):
        modules = f"{oldest} needs the proprietary kernel module and {newest} the open one"
        return [Conflict("driver_lacks_gpu", f"no one driver serves all the cards: {modules}", apart)]
    advice = recommend(host, catalogue)
    if advice is None:
        way_out = "use a newer GPU, or plan for the CPU with --gpu none or `gpufleet_gpus: []`"
        return [Conflict("driver_lacks_gpu", f"{ends}, which is too old for any torch from 1.5 on", way_out)]
    if host.driver and not first <= branch(host.driver) <= (last or branch(host.driver)):
        message = f"driver {host.driver} cannot drive this GPU: {starts if branch(host.driver) < first else ends}"
        way_out = f"install driver branch {advice['branch']} with the {advice['kernel_module']} kernel module"
        return [Conflict("driver_lacks_gpu", message, way_out, change={"driver": advice["version"]})]
    return []


def kernel_modules(host: Host, catalogue: Catalogue) -> set[str]:
    if host.machine == "aarch64" and any(version_key(capability) >= (9,) for capability in host.capabilities):
        return {"open"}  # Grace's coherent memory works with the open module alone
    return {"open", "proprietary"}.intersection(*(catalogue.generation(cc).modules for cc in host.capabilities))
