"""Recognise Intel's GPUs and Gaudi accelerators."""

from __future__ import annotations

import re
from typing import ClassVar, Mapping

from ...probe.pci import ACCELERATOR, DISPLAY, Device
from ..base import Vendor

_INTEL, _HABANA = 0x8086, 0x1DA3


class Intel(Vendor):
    name = "intel"
    lspci_makers: ClassVar[Mapping[str, int]] = {"Intel": _INTEL, "Habana": _HABANA}

    def name_of_device(self, device: Device) -> str | None:
        ids = f"{device.vendor:04x}:{device.device:04x}"
        if device.vendor == _HABANA and device.base_class in (DISPLAY, ACCELERATOR):
            return f"Intel Gaudi {ids}"
        is_in_the_cpu = device.address.split(":")[-2] == "00"
        if device.vendor == _INTEL and device.base_class == DISPLAY and not is_in_the_cpu:
            return f"Intel GPU {ids}"
        return None

    def name_of_typed(self, text: str) -> str | None:
        return text if re.search(r"(?i)\bintel\b|\barc\b|gaudi|\b(?:max|flex) \d{3,4}\b", text) else None
