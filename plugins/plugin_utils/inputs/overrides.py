"""Lay the command's --stack and --pin over what the inventory asks for, and say what does not apply."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ...module_utils.common.schema import Values
from ..catalogue.records import Catalogue
from ..common.errors import InputError
from .request import listed, parse_entry, pin_names

# Each of these chooses the CUDA build, so a new one must displace all of them.
_CUDA_PINS = {"cuda", "variant"}


@dataclass
class Asked:
    """The input of `parse_stacks`, and warnings for the plan."""

    stacks: object
    pins: dict[str, object]
    warnings: list[str] = field(default_factory=list)


def combine(inventory: Asked, stacks: Sequence[object], pins: Mapping[str, object], catalogue: Catalogue) -> Asked:
    """Put `stacks`, if there are any, in place of the inventory's, and add `pins` to its shared pins."""
    if not stacks and not pins:
        return inventory
    shared, added = _lowered(inventory.pins), _lowered(pins)
    warnings: list[str] = []
    entries = list(_entries(inventory.stacks, catalogue))
    if stacks:
        chosen = [parse_entry(item, catalogue) for item in stacks]
        warnings += _set_aside(entries, chosen)
        unused = _pins_of(entries, catalogue) - _pins_of(chosen, catalogue)
        shared = {key: value for key, value in shared.items() if key not in unused}
        entries = chosen
    if _CUDA_PINS & set(added) or "+" in str(added.get("torch")):
        shared = {key: value for key, value in shared.items() if key not in _CUDA_PINS}
        if "+" in str(shared.get("torch")):
            shared["torch"] = str(shared["torch"]).partition("+")[0]
    warnings += _outranked(entries, added, catalogue)
    return Asked(stacks or inventory.stacks, {**shared, **added}, warnings)


def _lowered(pins: object) -> dict[str, object]:
    if not isinstance(pins, Mapping):
        return {}
    return {str(key).strip().lower(): value for key, value in pins.items()}


def _entries(stacks: object, catalogue: Catalogue) -> Iterator[Values]:
    """Yield the sound entries. `parse_stacks` reports the others, unless --stack has replaced them."""
    for item in listed(stacks):
        try:
            is_project = isinstance(item, Mapping) and "project" in item  # its files are not looked for here
            yield parse_entry({"name": "pytorch", **item, "project": None} if is_project else item, catalogue)
        except InputError:
            continue


def _pins_of(entries: Sequence[Values], catalogue: Catalogue) -> set[str]:
    return {pin for entry in entries for pin in pin_names(catalogue.stacks[entry["name"]])}


def _set_aside(entries: Sequence[Values], chosen: Sequence[Values]) -> Iterator[str]:
    for given in chosen:
        for entry in entries:
            lost = [key for key, value in entry.items() if value and listed(value) != listed(given.get(key))]
            if "version" in lost and given.get("version"):
                lost.remove("version")
            if entry["name"] == given["name"] and lost and not given.get("project"):
                yield (
                    f"--stack {given['name']} sets aside what the inventory's entry {entry['env'] or entry['name']} "
                    f"gives in {', '.join(lost)}; leave out --stack to use that entry"
                )


def _outranked(entries: Sequence[Values], pins: Mapping[str, object], catalogue: Catalogue) -> Iterator[str]:
    for entry in entries:
        own = _lowered(entry.get("pins"))
        if entry.get("version") is not None:
            own[catalogue.stacks[entry["name"]].package or "torch"] = entry["version"]
        for key, value in pins.items():
            if key in own and str(own[key]) != str(value):
                yield (
                    f"--pin {key}={value} does not apply to {entry['env'] or entry['name']}, "
                    f"whose own pin {key}={own[key]} wins; change that one"
                )
