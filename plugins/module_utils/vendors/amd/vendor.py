"""Recognise AMD's cards."""

from __future__ import annotations

import re
from typing import ClassVar, Mapping

from ...probe.pci import ACCELERATOR, DISPLAY, Device
from ..base import Vendor

_AMD = 0x1002
_CARDS = range(0x6600, 0x7600)  # graphics built into a CPU, and servers' console chips, lie outside it


class Amd(Vendor):
    name = "amd"
    lspci_makers: ClassVar[Mapping[str, int]] = {"[AMD/ATI]": _AMD}

    def name_of_device(self, device: Device) -> str | None:
        if device.vendor == _AMD and device.base_class in (DISPLAY, ACCELERATOR) and device.device in _CARDS:
            return f"AMD GPU {device.vendor:04x}:{device.device:04x}"
        return None

    def name_of_typed(self, text: str) -> str | None:
        return text if re.search(r"(?i)\bamd\b|radeon|instinct|\bmi ?\d{2,3}[ax]?\b|\brx ?\d{3,4}", text) else None

    def device_id_in(self, lspci_line: str) -> int:
        return _CARDS[0] if re.search(r"Navi|Instinct|Radeon (?:RX|PRO|Pro|VII)", lspci_line) else 0
