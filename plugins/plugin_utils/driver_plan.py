"""Choose what to do about a host's driver: keep it, or which branch, module and packages to install. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from ..module_utils.smi_parsers import VERSION
from . import catalogue as data
from .catalogue import Catalogue
from .drivers import Conflict, branch, branch_range, host_conflicts, kernel_modules
from .errors import InputError, unknown
from .host import Host

SOURCES = ("auto", "distribution", "nvidia", "runfile")


@dataclass(frozen=True)
class Wish:
    """The role's variables."""

    state: str = "present"
    change: bool = False
    source: str = "auto"
    branch: int | None = None
    kernel_module: str = "auto"
    fabric_manager: bool | None = None
    runfile: str | None = None
    runfile_sha256: str | None = None
    nvidia_url: str | None = None


def system_of(host: Host) -> dict[str, Any] | None:
    """The host's row of drivers.yml."""
    name = re.sub(r"^(rocky|almalinux|alma|centos)", "rhel", host.os or "")
    return next((row for row in data.table("drivers")["systems"] if row["id"] == name), None)


def package_system(host: Host, origin: str, nvidia_url: str | None) -> dict[str, Any]:
    """What a host must know to install from its distribution, and from NVIDIA's repository if that is the origin."""
    system, table = system_of(host), data.table("drivers")
    if system is None:
        known = ", ".join(row["id"] for row in table["systems"])
        raise InputError(
            f"gpufleet cannot install packages on {host.os}; it knows {known}, and Rocky, Alma and CentOS as rhel"
        )
    key = next(row for row in table["keys"] if row["name"] == system["key"])
    machine = "sbsa" if host.machine == "aarch64" else host.machine
    url = f"{(nvidia_url or table['nvidia_url']).rstrip('/')}/cuda/repos/{system['repository']}/{machine}"
    return {
        "os": host.os,
        "manager": system["manager"],
        # NVIDIA's Debian packages need dkms helpers from contrib.
        "components": system.get("components", [])[
            : None if origin == "distribution" else 1 if origin == "nvidia" else 0
        ],
        "repository": {"url": url, "key": key["file"], "fingerprint": key["fingerprint"]}
        if origin == "nvidia"
        else None,
    }


def plan_driver(host: Host, facts: Mapping[str, Any], wish: Wish, catalogue: Catalogue) -> dict[str, Any]:
    """`action` is none, keep, install or remove. With `conflicts`, nothing may be done."""
    _check(wish)
    driver = facts["driver"]
    blank: dict[str, Any] = {"branch": None, "kernel_module": None, "conflicts": []}
    if settled := _settled(host, facts, wish):
        return {**blank, "action": settled[0], "reason": settled[1]}
    if wish.state == "absent":
        return {**blank, "action": "remove", "reason": "asked for", "system": package_system(host, "none", None)}
    conflicts = host_conflicts(replace(host, driver=None), catalogue)
    if conflicts:
        return {
            **blank,
            "action": "none",
            "reason": "refused",
            "conflicts": [asdict(conflict) for conflict in conflicts],
        }
    extra = _switch_packages(host)
    fabric = bool(facts["nvswitches"] or extra) if wish.fabric_manager is None else wish.fabric_manager
    fitting = [offer for offer in _offers(host, wish, catalogue) if offer["fabric_manager"] or not fabric]
    if not fitting:
        return {
            **blank,
            "action": "none",
            "reason": "refused",
            "conflicts": [asdict(_nothing_fits(host, wish, fabric, catalogue))],
        }
    # A branch that gpufleet installed stays until another is named.
    ours = (driver.get("installed") or {}).get("branch")
    offer = next((offer for offer in fitting if offer["branch"] == ours), fitting[0])
    if not fabric:
        offer["fabric_manager"] = []
    return {
        **blank,
        **offer,
        "action": "install",
        "reason": _reason(host, offer, catalogue),
        "packages": offer["packages"] + (extra if fabric else []),
        "system": package_system(host, offer["source"], wish.nvidia_url),
    }


def _check(wish: Wish) -> None:
    choices = {
        "state": ("present", "absent", "ignore"),
        "source": SOURCES,
        "kernel_module": ("auto", "open", "proprietary"),
    }
    for name, valid in choices.items():
        if getattr(wish, name) not in valid:
            raise unknown(f"nvidia_driver_{name}", getattr(wish, name), valid)
    if (wish.source == "runfile" or wish.runfile) and not re.search(rf"-{VERSION}[\w-]*\.run$", wish.runfile or ""):
        raise InputError(
            "nvidia_driver_runfile must name a file such as NVIDIA-Linux-x86_64-580.95.05.run, by URL or path"
        )


def _settled(host: Host, facts: Mapping[str, Any], wish: Wish) -> tuple[str, str] | None:
    """The cases in which nothing is installed or removed."""
    driver = facts["driver"]
    ours = driver.get("installed")
    if wish.state == "ignore":
        return "none", "the driver is not managed here"
    if facts["wsl"]:
        return "none", "under WSL the driver belongs to Windows; install or update it there"
    if wish.state == "absent":
        foreign = "the driver was not installed by gpufleet; set nvidia_driver_change to remove it"
        return (
            None
            if ours or wish.change
            else ("none", "there is no driver")
            if driver["state"] == "absent"
            else ("keep", foreign)
        )
    if not host.gpus or not (facts["gpus"] or wish.change):
        return "none", "there is no NVIDIA GPU for it to drive"
    if wish.change or driver["state"] == "absent" or (ours and (ours["reboot_pending"] or not ours["version"])):
        return None
    if driver["state"] == "ok":
        return "keep", f"driver {driver['version']} works; set nvidia_driver_change to replace it"
    return "keep", f"the driver is there and does not work ({driver['message']}); reboot, or set nvidia_driver_change"


def _switch_packages(host: Host) -> list[str]:
    for row in data.table("drivers")["hidden_switches"]:
        if len(host.gpus) > 1 and host.machine == row["machine"] and set(host.capabilities) <= set(row["capabilities"]):
            return list(row["packages"])
    return []


def _offers(host: Host, wish: Wish, catalogue: Catalogue) -> Iterator[dict[str, Any]]:
    first, last = branch_range(host, catalogue)
    for row, number in _branches(host, wish):
        modules = [name for name in _modules(host, number, row, catalogue) if wish.kernel_module in ("auto", name)]
        if modules and first <= number <= (last or number) and wish.branch in (None, number):
            names = {key: row.get(key, []) for key in ("first", "same_version", "fabric_manager")}
            names["packages"] = row[modules[0]]
            yield {
                **{key: [name.format(branch=number) for name in value] for key, value in names.items()},
                "source": row["origin"],
                "branch": number,
                "kernel_module": modules[0],
                "stream": row["stream"][modules[0]].format(branch=number) if "stream" in row else None,
                "runfile": {"location": wish.runfile, "sha256": wish.runfile_sha256}
                if row["origin"] == "runfile"
                else None,
            }


def _branches(host: Host, wish: Wish) -> Iterator[tuple[Mapping[str, Any], int]]:
    if wish.runfile and wish.source in ("auto", "runfile"):
        yield {"origin": "runfile", "open": [], "proprietary": []}, branch(re.findall(VERSION, wish.runfile)[-1])
        return
    system = system_of(host) or {"id": None}
    for row in data.table("drivers")["offers"]:
        if wish.source in ("auto", row["origin"]):
            yield from ((row, number) for number in row["branches"].get(system["id"], ()))


def _modules(host: Host, number: int, row: Mapping[str, Any], catalogue: Catalogue) -> list[str]:
    """The kernel modules that this branch has and all the GPUs take, best first."""
    opened, closed = data.table("drivers")["modules"]
    has = {"open": number >= row.get("open_since", opened["since"]), "proprietary": number <= closed["until"]}
    order = ["open", "proprietary"] if number >= opened["default_since"] else ["proprietary", "open"]
    return [name for name in order if name in row and has[name] and name in kernel_modules(host, catalogue)]


def _needs(host: Host, catalogue: Catalogue) -> str:
    first, last = branch_range(host, catalogue)
    span = f"up to {last}" if last and not first else f"{first} to {last}" if last else f"{first} or later"
    cards = " and ".join(sorted({str(gpu) for gpu in host.gpus}))
    return f"{cards} takes branch {span} with the {' or '.join(sorted(kernel_modules(host, catalogue)))} module"


def _reason(host: Host, offer: Mapping[str, Any], catalogue: Catalogue) -> str:
    origin = {"distribution": f"{host.os}'s own archive", "nvidia": "NVIDIA's repository", "runfile": "your runfile"}
    fabric = ", with Fabric Manager for the NVSwitches" if offer["fabric_manager"] else ""
    return f"{_needs(host, catalogue)}, and {origin[offer['source']]} has {offer['branch']}{fabric}"


def _nothing_fits(host: Host, wish: Wish, fabric: bool, catalogue: Catalogue) -> Conflict:
    free = replace(wish, source="auto", branch=None, kernel_module="auto", runfile=None)
    other = next((offer for offer in _offers(host, free, catalogue) if offer["fabric_manager"] or not fabric), None)
    asked = {
        "source": "runfile" if wish.runfile else wish.source,
        "branch": wish.branch,
        "kernel_module": wish.kernel_module,
    }
    given = ", ".join(f"{name} {value}" for name, value in asked.items() if value not in (None, "auto"))
    message = f"{_needs(host, catalogue)}{' and Fabric Manager' * fabric}; {host.os} has no such driver"
    if other:
        way_out = f"use source {other['source']}, branch {other['branch']}, kernel_module {other['kernel_module']}"
    else:
        runfile = "name a fitting runfile in nvidia_driver_runfile, or " * bool(system_of(host) and not fabric)
        way_out = f"{runfile}install the driver yourself, with nvidia_driver_state: ignore until then"
    return Conflict("driver_unavailable", message + (f" with {given}" if given else ""), way_out)
