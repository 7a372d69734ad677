"""Say in a plan how each extension will be had, and roughly how long that takes. Pure."""

from collections.abc import Callable

from ...module_utils.common.schema import OwnExtension, PlannedExtension, StackPlan
from ..catalogue import loader
from ..catalogue.stacks import APEX
from ..catalogue.tables import ApexTable, ExtensionRow
from . import recipes, rows

# Given an extension's name and the address of its wheel: why that wheel is not taken, or "" if it is.
# None where nobody has looked.
Lookup = Callable[[str, str], str | None]


def of_stack(stack: StackPlan, lookup: Lookup = lambda *_: None) -> list[PlannedExtension]:
    install, platform = stack["install"], rows.platform_of(stack)
    found = [_of_row(rows.fitting(name, platform), stack, lookup) for name in install.get("kernels", ())]
    found += [_of_own(extension, stack) for extension in install.get("extensions", ())]
    if APEX in stack["extras"]:
        found.append(_compiled(APEX, None, loader.table("apex", ApexTable)["cpu_minutes"], stack))
    return found


def _of_row(row: ExtensionRow, stack: StackPlan, lookup: Lookup) -> PlannedExtension:
    planned = _compiled(row["name"], row.get("release", {}).get("version"), row["cpu_minutes"], stack)
    url = recipes.published_url(row, stack)
    if url is None:
        return planned
    why_not = lookup(row["name"], url)
    if why_not is None:
        reason = f"its makers' wheel, if they publish one that fits; otherwise {planned['reason']}"
        return {**planned, "way": "either", "reason": reason}
    if why_not:
        return {**planned, "reason": f"{planned['reason']}; {why_not}"}
    return {**planned, "way": "prebuilt", "cpu_minutes": 0, "reason": "its makers' wheel, so nothing is compiled"}


def _of_own(extension: OwnExtension, stack: StackPlan) -> PlannedExtension:
    source = extension["source"]
    planned = _compiled(extension["name"], None, rows.for_another_version(extension["name"]).get("cpu_minutes"), stack)
    origin = next(source[key] for key in ("package", "git", "url", "path") if key in source)
    return {**planned, "reason": f"from {origin}; {planned['reason']}"}


def _compiled(name: str, version: str | None, cpu_minutes: int | None, stack: StackPlan) -> PlannedExtension:
    arch_list = stack["pins"].get("arch_list", "")
    minutes = cpu_minutes and cpu_minutes * len(arch_list.split(";"))
    time = f"in about {minutes} CPU-minutes" if minutes else "at about one CPU-minute for each source file"
    reason = f"compiled for {arch_list}, once for like hosts, {time}"
    return {"name": name, "version": version, "way": "compile", "cpu_minutes": minutes, "reason": reason}
