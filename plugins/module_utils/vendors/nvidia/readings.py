"""What a probe can say about GPUs and their driver."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...common.schema import Accelerator
from ...probe.pci import NVIDIA
from . import gpu_models


@dataclass
class Gpu:
    name: str
    index: int | None = None
    compute_capability: str | None = None
    pci_id: str | None = None
    bus_id: str | None = None
    memory_mib: int | None = None
    mig_enabled: bool | None = None
    mig_devices: list[dict[str, int | None]] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    kernel_driver: str | None = None
    visible: bool = True

    def identified(self) -> Gpu:
        """Fill in a missing capability from the PCI id, or else from the name."""
        if self.pci_id:
            model = gpu_models.by_pci_id(int(self.pci_id[-4:], 16))
            self.name = self.name or model.name
            self.compute_capability = self.compute_capability or model.capability
        self.compute_capability = self.compute_capability or gpu_models.capability_of_name(self.name)
        return self


@dataclass
class Reading:
    """One tool's output. `failure` is a driver state from `gpu_facts`, with the tool's words in `message`."""

    gpus: list[Gpu] = field(default_factory=list)
    driver: str | None = None
    failure: str | None = None
    message: str | None = None
    os: str | None = None
    glibc: str | None = None
    machine: str | None = None
    others: list[Accelerator] = field(default_factory=list)  # accelerators that are not NVIDIA's


def pci_id(device: int) -> str:
    return f"{NVIDIA:04x}:{device:04x}"
