"""What a host must know of a maker of accelerators. NVIDIA's GPUs are built in, and do not go through this."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Mapping, Sequence

from ..common.schema import Exports, InstalledToolkit, ToolkitPlan
from ..probe.pci import Device


@dataclass(frozen=True)
class Runtime:
    """How torch runs on a vendor's cards."""

    title: str  # the cards, in a sentence
    device: str  # torch's name for them
    visible_variable: str  # the environment variable that picks among them
    package: str  # the pin of the Python package that adds them to torch
    device_node: str  # below /
    without_node: str  # what to say when that is missing
    toolkit: str  # the name of the toolkit's pin, of its fact, and of its folders in PREFIX/toolkits
    toolkit_pattern: str  # what its versions look like
    toolkit_role: str


class Vendor:
    """Recognises one maker's cards. Those of a vendor with no `runtime` are named, and refused."""

    name: ClassVar[str]  # also its hardware class
    lspci_makers: ClassVar[Mapping[str, int]]  # PCI vendor ids, by a word that lspci prints
    runtime: ClassVar[Runtime | None] = None

    def name_of_device(self, device: Device) -> str | None:
        """Name a PCI device, if it is one of this vendor's accelerators."""
        raise NotImplementedError

    def name_of_typed(self, text: str) -> str | None:
        """Name the card that a user means by this text, if it is this vendor's."""
        raise NotImplementedError

    def device_id_in(self, lspci_line: str) -> int:
        """Guess a device id for a line on which lspci prints a name in its place."""
        return 0

    def find_toolkit(self, root: Path) -> InstalledToolkit | None:
        """Find the toolkit that an admin has installed for the whole host."""
        return None

    def fill_toolkit(self, folder: Path, plan: ToolkitPlan, files: Sequence[Path]) -> Exports | None:
        """Install the toolkit in a folder, and return what an environment must export to use it."""
        raise NotImplementedError
