"""List the drivers that a host's system has and its GPUs take, best first. Pure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from ....module_utils.vendors.nvidia.smi_parsers import VERSION
from ...catalogue import loader
from ...catalogue.records import Catalogue
from ...catalogue.tables import DriversTable, OfferRow, SystemRow
from ...inputs.host import Host
from .driver_rules import branch, branch_range, kernel_modules

_NO_LIMIT = 9999


@dataclass(frozen=True)
class Offer:
    row: OfferRow  # of `offers` in drivers.yml
    branch: int
    kernel_module: str
    listed: bool  # False: the catalogue does not say that the archive has this branch

    @property
    def source(self) -> str:
        return str(self.row["origin"])

    def names(self, key: str) -> list[str]:
        """Return one of the row's lists of packages, for this branch."""
        return [name.format(branch=self.branch) for name in cast(list[str], self.row.get(key, []))]


def system_of(host: Host) -> SystemRow | None:
    """Find the host's row of `systems` in drivers.yml."""
    rows = loader.table("drivers", DriversTable)["systems"]
    return next((row for row in rows if host.os == row["id"] or host.os in row.get("also", ())), None)


def fitting(host: Host, source: str, named: int | None, module: str, catalogue: Catalogue) -> Iterator[Offer]:
    """Yield the offers of the catalogue, and then those that only the archive can confirm for a named branch."""
    system = system_of(host)
    if system is None:
        return
    rows = [
        row
        for row in loader.table("drivers", DriversTable)["offers"]
        if system["id"] in row["branches"] and source in ("auto", row["origin"])
    ]
    for row in rows:
        for number in row["branches"][system["id"]]:
            if named in (None, number):
                yield from _offer(host, row, number, module, True, catalogue)
    if named is None or named % 5:  # branches are numbered in fives
        return
    for row in rows:
        # An archive with one branch at a time is no likely place for another, so it is asked only by name.
        if "names_fit" not in row or (row.get("one_branch") and source == "auto"):
            continue
        if row["names_fit"]["since"] <= named <= row["names_fit"].get("until", _NO_LIMIT):
            yield from _offer(host, row, named, module, False, catalogue)


def of_runfile(host: Host, location: str, module: str, catalogue: Catalogue) -> Iterator[Offer]:
    row: OfferRow = {"origin": "runfile", "open": [], "proprietary": []}
    return _offer(host, row, branch(re.findall(VERSION, location)[-1]), module, True, catalogue)


def last_branch(host: Host, module: str, catalogue: Catalogue) -> int:
    """Return the last branch that drives all the GPUs with this kernel module."""
    last = branch_range(host, catalogue)[1] or _NO_LIMIT
    row = next(row for row in loader.table("drivers", DriversTable)["modules"] if row["name"] == module)
    return int(min(last, row.get("until", _NO_LIMIT)))


def _offer(host: Host, row: OfferRow, number: int, wish: str, listed: bool, catalogue: Catalogue) -> Iterator[Offer]:
    """Yield the branch with its best kernel module, or nothing if the GPUs cannot use it."""
    opened = loader.table("drivers", DriversTable)["modules"][0]
    modules = ["open", "proprietary"] if number >= opened["default_since"] else ["proprietary", "open"]
    if number < row.get("open_since", opened["since"]):
        modules.remove("open")
    for module in modules:
        usable = module in row and module in kernel_modules(host, catalogue) and wish in ("auto", module)
        if usable and branch_range(host, catalogue)[0] <= number <= last_branch(host, module, catalogue):
            yield Offer(row, number, module, listed)
            return
