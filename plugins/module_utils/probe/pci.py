"""List the devices on the PCI bus. It needs no driver."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from ..common.files import read

NVIDIA = 0x10DE
BUS = r"(?:[0-9A-Fa-f]{4,8}:)?[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\.\d"
DISPLAY, ACCELERATOR = 0x03, 0x12  # base classes


class Device(NamedTuple):
    address: str
    vendor: int
    device: int
    kind: int  # class and subclass
    driver: str | None

    @property
    def base_class(self) -> int:
        return self.kind >> 8


def devices_on_bus(root: Path) -> list[Device]:
    found = []
    for folder in sorted(root.glob("sys/bus/pci/devices/*")):
        vendor, device, kind = (int(read(folder / name) or "0", 16) for name in ("vendor", "device", "class"))
        if not (folder / "physfn").exists():  # a virtual function is no further card
            driver = (folder / "driver").resolve().name if (folder / "driver").is_symlink() else None
            found.append(Device(folder.name, vendor, device, kind >> 8, driver))
    return found


def nvidia_devices(root: Path) -> list[Device]:
    return [item for item in devices_on_bus(root) if item.vendor == NVIDIA]


def bus_id(text: str) -> str:
    """Return a PCI address as sysfs writes it; nvidia-smi pads the domain and lspci leaves it out."""
    *domain, bus, slot = text.strip().lower().split(":")
    return f"{int(domain[0], 16) if domain else 0:04x}:{bus}:{slot}"
