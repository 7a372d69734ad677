"""What the solver asks of a maker of accelerators. NVIDIA's GPUs are built in, and do not go through this."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from ...module_utils.common.schema import UserFile
from ...module_utils.vendors.base import Runtime
from ..catalogue.records import Build
from ..catalogue.stacks import Recipe
from ..common.plan import Decision, Violation
from ..inputs.host import Host


class TorchPlugin(ABC):
    """One release of the Python package that adds a vendor's cards to one build of torch."""

    python: Sequence[str]
    glibc: str

    @property
    @abstractmethod
    def toolkit(self) -> str:
        """Name the folder of the toolkit that it needs when it runs."""

    @abstractmethod
    def packages(self) -> list[str]:
        """List the requirements that it adds to a lock."""

    @abstractmethod
    def decisions(self, host: Host) -> Iterator[Decision]:
        """Yield the pins that it adds to a plan."""

    @abstractmethod
    def reasons(self, recipe: Recipe) -> dict[str, str]:
        """Explain the pins `torch` and `variant`."""

    @abstractmethod
    def violations(self, host: Host, pins: Mapping[str, str]) -> Iterator[Violation]:
        """Yield the ways in which it does not suit the host or the user's pins."""


class Vendor(ABC):
    name: ClassVar[str]  # also its hardware class, and its name in a recipe's `hardware`
    runtime: ClassVar[Runtime]

    @abstractmethod
    def builds(self, builds: Sequence[Build]) -> list[tuple[Build, TorchPlugin]]:
        """Pick the builds of torch that can use the cards, best first."""

    @abstractmethod
    def describe_builds(self) -> str:
        """Say which releases of torch can use the cards, for a refusal."""

    @abstractmethod
    def lacks(self, host: Host, feature: str) -> str | None:
        """Say why the host's cards cannot have a setting such as bfloat16, if that is so."""

    @abstractmethod
    def toolkit_in(self, installers: Sequence[UserFile], machine: str) -> str:
        """Return the toolkit's version that the user's installers hold."""

    @abstractmethod
    def how_to_get_toolkit(self, version: str) -> str:
        """Say how to give a host this version of the toolkit, as a step of a way out."""
