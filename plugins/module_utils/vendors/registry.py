"""The list of vendors. Generic code reaches them only through this."""

from __future__ import annotations

from pathlib import Path
from typing import Container, Iterable, cast

from ..common.schema import Accelerator, Facts, InstalledToolkit
from ..probe import pci
from .amd.vendor import Amd
from .ascend.vendor import Ascend
from .base import Runtime, Vendor
from .intel.vendor import Intel
from .nvidia import probe as nvidia_probe

VENDORS: tuple[Vendor, ...] = (Ascend(), Amd(), Intel())
RUNTIMES: dict[str, Runtime] = {vendor.name: vendor.runtime for vendor in VENDORS if vendor.runtime}


def probe(timeout: float, root: Path = Path("/")) -> Facts:
    """Probe the host's cards of every vendor, and NVIDIA's driver."""
    devices = pci.devices_on_bus(root)
    return {**nvidia_probe.probe(devices, timeout, root), "accelerators": accelerators_of(devices)}


def probe_toolkits(root: Path = Path("/")) -> dict[str, InstalledToolkit | None]:
    """Find each vendor's toolkit on the host, by the name of its fact."""
    return {vendor.runtime.toolkit: vendor.find_toolkit(root) for vendor in VENDORS if vendor.runtime}


def toolkit_in(facts: Facts, runtime: Runtime) -> InstalledToolkit | None:
    """Read the fact that `probe_toolkits` gave for one vendor."""
    return cast("InstalledToolkit | None", facts.get(runtime.toolkit))


def accelerators_of(devices: Iterable[pci.Device]) -> list[Accelerator]:
    """Pick the accelerators that are not NVIDIA's, and not set aside for a virtual machine."""
    found: list[Accelerator] = []
    for device in devices:
        for vendor in VENDORS:
            if device.driver != "vfio-pci" and (name := vendor.name_of_device(device)):
                found.append({"vendor": vendor.name, "name": name, "bus_id": device.address})
    return found


def by_name(text: str) -> Accelerator | None:
    """Tell what a user's name for a card means, if it is not NVIDIA's."""
    for vendor in VENDORS:
        if name := vendor.name_of_typed(text.strip()):
            return {"vendor": vendor.name, "name": name}
    return None


def runtime_of(pins: Container[str]) -> Runtime | None:
    """Tell which vendor's cards a plan with these pins runs on. It is None for NVIDIA's and for the CPU."""
    return next((runtime for runtime in RUNTIMES.values() if runtime.package in pins), None)
