"""Recognise NVIDIA's GPUs and NVSwitches among PCI devices. It needs no driver."""

from __future__ import annotations

import re

from ...probe.pci import DISPLAY, NVIDIA, Device
from . import gpu_models
from .readings import Gpu, pci_id

_NVSWITCH = 0x0680


def gpus_of(devices: list[Device]) -> list[Gpu]:
    return [
        Gpu("", pci_id=pci_id(item.device), bus_id=item.address, kernel_driver=item.driver).identified()
        for item in devices
        if item.vendor == NVIDIA and item.base_class == DISPLAY
    ]


def nvswitches_of(devices: list[Device]) -> int:
    return sum(item.vendor == NVIDIA and item.kind == _NVSWITCH for item in devices)


def gpu_of_lspci_line(line: str) -> Gpu:
    device = re.search(r"(?:\b10de(?::|\" \")|Device )([0-9a-f]{4})\b", line)
    name = re.search(r"\[(?![0-9a-f]{4}[:\]])([^\]]+)\]", line)
    chip = re.search(r"\b(?:G[A-Z]|TU|AD)\d\d\w+", line)
    if device and name and device.start() > name.start() and device.group().startswith("Device"):
        device = None  # with -m, this is the subsystem
    fallback = chip.group() if chip and not device else ""  # a device id names the card better than its chip does
    return Gpu(
        name=name[1] if name else fallback,
        compute_capability=gpu_models.capability_of_chip(chip.group()) if chip else None,
        pci_id=pci_id(int(device[1], 16)) if device else None,
    ).identified()
