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
    """Probe the host's cards of every vendor, NVIDIA's driver, and the other vendors' toolkits."""
    devices = pci.devices_on_bus(root)
    toolkits = {vendor.runtime.toolkit: vendor.find_toolkit(root) for vendor in VENDORS if vendor.runtime}
    return {
        **nvidia_probe.probe(devices, timeout, root),
        "accelerators": accelerators_of(devices),
        **cast(Facts, toolkits),
    }


def toolkit_in(facts: Facts, runtime: Runtime) -> InstalledToolkit | None:
    """Read the fact of one vendor's toolkit, which has that toolkit's name."""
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
