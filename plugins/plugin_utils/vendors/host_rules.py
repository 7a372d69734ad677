"""Tell whether a host can be planned for at all."""

from ...module_utils.vendors.registry import RUNTIMES
from ..catalogue.records import Catalogue
from ..catalogue.stacks import MACHINES
from ..common.plan import Conflict
from ..inputs.host import Host
from .nvidia.driver_rules import driver_conflicts


def host_conflicts(host: Host, catalogue: Catalogue) -> list[Conflict]:
    """Return what rules out every stack."""
    if host.failure:
        way_out = (
            "repair the driver (a reboot cures a version mismatch) and probe again, or use the output of `lspci -nn`, "
            "or state the GPUs with --gpu or gpufleet_gpus (`none` if there is none)"
        )
        return [Conflict("probe_failed", f"the probe failed, so the GPUs are unknown: {host.failure}", way_out)]
    if host.unsupported:
        way_out = "to train on the CPU instead, use --gpu none or `gpufleet_gpus: []`"
        served = " and ".join(["gpufleet serves NVIDIA GPUs", *(runtime.title for runtime in RUNTIMES.values())])
        return [Conflict("unsupported_gpu", f"{name} is not supported: {served}", way_out) for name in host.unsupported]
    if names := sorted({gpu.name for gpu in host.gpus if not gpu.compute_capability}):
        way_out = (
            "use the output of `nvidia-smi --query-gpu=name,compute_cap,driver_version --format=csv` or `lspci -nn`, "
            "or state the model or compute capability with --gpu or gpufleet_gpus"
        )
        return [Conflict("unknown_gpu", f"{name!r} does not settle a compute capability", way_out) for name in names]
    if host.machine not in MACHINES:
        return [
            Conflict("machine", f"torch has no wheels for {host.machine}", f"use a host with {' or '.join(MACHINES)}")
        ]
    if host.glibc == "0":
        return [
            Conflict("glibc", "torch's wheels need glibc and this host has another C library", "use a glibc system")
        ]
    return driver_conflicts(host, catalogue) if host.gpus else []
