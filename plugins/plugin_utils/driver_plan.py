"""Choose what to do about a host's driver: keep it, or which branch, module and packages to install. Pure."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from ..module_utils.driver_services import FABRIC_MANAGER
from ..module_utils.smi_parsers import VERSION
from . import catalogue as data
from . import driver_offers
from .catalogue import Catalogue
from .driver_offers import Offer, system_of
from .drivers import Conflict, branch, branch_range, host_conflicts, kernel_modules
from .errors import InputError, unknown
from .host import Host

Facts = Mapping[str, Any]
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
    update: bool = False
    peermem: bool = False
    imex: bool = False


def package_system(host: Host, origin: str, nvidia_url: str | None) -> dict[str, Any]:
    """Gather what a host must know to install from its distribution, or from NVIDIA's repository."""
    system, table = system_of(host), data.table("drivers")
    if system is None:
        raise InputError(_unknown_system(host))
    components, repository = [], None
    if origin == "distribution":
        components = system.get("components", [])
    elif origin == "nvidia":
        components = system.get("components", [])[:1]  # NVIDIA's Debian packages need DKMS's helpers from contrib
        key = next(row for row in table["keys"] if row["name"] == system["key"])
        machine = "sbsa" if host.machine == "aarch64" else host.machine
        url = f"{(nvidia_url or table['nvidia_url']).rstrip('/')}/cuda/repos/{system['repository']}/{machine}"
        repository = {"url": url, "key": key["file"], "fingerprint": key["fingerprint"]}
    return {"os": host.os, "manager": system["manager"], "components": components, "repository": repository}


def plan_driver(host: Host, facts: Facts, wish: Wish, catalogue: Catalogue) -> dict[str, Any]:
    """Plan the `action`: none, keep, install or remove. With `conflicts`, nothing may be done."""
    _check(wish)
    plan: dict[str, Any] = {"branch": None, "kernel_module": None, "conflicts": []}
    ours = facts["driver"].get("installed") or {}
    if settled := _left_alone(host, facts, wish):
        return {**plan, "action": settled[0], "reason": settled[1]}
    if wish.state == "absent":
        return {**plan, "action": "remove", "reason": "asked for", "system": package_system(host, "none", None)}
    unfinished = bool(ours) and (ours["reboot_pending"] or not ours["version"])
    newer = ours.get("newer_version")
    if wish.change or unfinished or facts["driver"]["state"] == "absent":
        plan |= _install(host, facts, wish, catalogue)
    elif newer and wish.update:
        same = replace(wish, runfile=None, **{key: ours[key] for key in ("source", "branch", "kernel_module")})
        plan |= _install(host, facts, same, catalogue)
    else:
        plan |= _repair(host, facts, wish) or _keep(facts)
    if newer and plan["branch"] in (None, ours["branch"]) and not plan["conflicts"]:
        if wish.update:
            plan |= {"update_to": newer, "reason": f"release {newer} of its branch is on offer"}
        else:
            notice = f"the driver is held, and its branch has a newer release, {newer}; set nvidia_driver_update for it"
            plan |= {"warnings": [notice]}
            if plan["action"] == "keep" and facts["driver"]["state"] == "ok":
                plan["reason"] = f"driver {facts['driver']['version']} works; set nvidia_driver_update for {newer}"
    if plan["action"] == "keep" and wish.peermem and facts.get("peermem") is False:
        notice = (
            "nvidia-peermem is not loaded, and nvidia_driver_peermem acts only when a driver is installed; "
            "also set nvidia_driver_change, or add the module to /etc/modules-load.d yourself"
        )
        plan["warnings"] = [*plan.get("warnings", ()), notice]
    return plan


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


def _left_alone(host: Host, facts: Facts, wish: Wish) -> tuple[str, str] | None:
    """Return the action and its reason where the driver is not gpufleet's to touch."""
    driver = facts["driver"]
    if wish.state == "ignore":
        return "none", "the driver is not managed here"
    if facts["wsl"]:
        return "none", "under WSL the driver belongs to Windows; install or update it there"
    if wish.state == "absent":
        if driver.get("installed") or wish.change:
            return None
        if driver["state"] == "absent":
            return "none", "there is no driver"
        return "keep", "the driver was not installed by gpufleet; set nvidia_driver_change to remove it"
    if not host.gpus or not (facts["gpus"] or wish.change):
        return "none", "there is no NVIDIA GPU for it to drive"
    return None


def _keep(facts: Facts) -> dict[str, Any]:
    driver = facts["driver"]
    if driver["state"] == "ok":
        reason = f"driver {driver['version']} works; set nvidia_driver_change to replace it"
    elif driver["state"] == "not_loaded":
        reason = (
            f"the driver is there and does not work ({driver['message']}); a reboot helps only if this kernel has its "
            "module: see `gpufleet doctor`, or set nvidia_driver_change"
        )
    else:
        reason = f"the driver is there and does not work ({driver['message']}); reboot, or set nvidia_driver_change"
    return {"action": "keep", "reason": reason}


def _repair(host: Host, facts: Facts, wish: Wish) -> dict[str, Any] | None:
    """Plan to build a missing module of gpufleet's own driver, or to start its failed services. No package changes."""
    driver = facts["driver"]
    ours = driver.get("installed")
    if not ours or not system_of(host):
        return None
    if driver["version"] and branch(driver["version"]) != ours["branch"]:  # someone has replaced it since
        return None
    switches = _needs_fabric_manager(host, facts, wish)
    faults = [f"kernel {kernel} has no module" for kernel in ours.get("kernels_without_module", ())]
    for unit in ours.get("failed_services", ()):
        if switches or unit != FABRIC_MANAGER:
            faults.append(f"{unit} has failed")
    if not faults:
        return None
    return {
        **{key: [] for key in ("packages", "first", "same_version", "fabric_manager")},
        **{key: ours[key] for key in ("source", "branch", "kernel_module")},
        "action": "install",
        "reason": f"to repair it: {', and '.join(faults)}",
        "repair": True,
        "has_switches": switches,
        "stream": None,
        "runfile": None,
        "system": package_system(host, "none", None),
    }


def _install(host: Host, facts: Facts, wish: Wish, catalogue: Catalogue) -> dict[str, Any]:
    fabric = _needs_fabric_manager(host, facts, wish)
    conflicts = host_conflicts(replace(host, driver=None), catalogue)
    kept = _offer_in_use(host, facts, wish, catalogue)
    offers = [offer for offer in (*kept, *_offers(host, wish, catalogue)) if _is_complete(offer, fabric, wish)]
    if not conflicts and not offers:
        conflicts = [_nothing_fits(host, wish, fabric, catalogue)]
    if conflicts:
        return {"action": "none", "reason": "refused", "conflicts": [asdict(conflict) for conflict in conflicts]}
    board = _hidden_switches(host) if fabric else None
    offer = offers[0]
    if board and offer not in kept:
        offer = next((other for other in offers if other.source == board["origin"]), offer)
    plan = {
        "action": "install",
        "reason": _reason(host, offer, fabric, catalogue),
        **_packages(offer, fabric, board, wish),
        "system": package_system(host, offer.source, wish.nvidia_url),
    }
    ours = facts["driver"].get("installed") or {}
    is_fixed = wish.branch is not None or (offer in kept and ours["version"])
    if offer.source == "distribution" and not is_fixed:
        plan["last_branch"] = driver_offers.last_branch(host, offer.kernel_module, catalogue)
    return plan


def _packages(offer: Offer, fabric: bool, board: Facts | None, wish: Wish) -> dict[str, Any]:
    """Name what the host installs. A key that few plans need is there only when it is set."""
    row = offer.row
    first = offer.names("first") if offer.branch >= row.get("first_since", 0) else []
    support = board["packages"] if board else []
    modules = list(board["modules"]) if board else []
    if wish.peermem:
        modules.append("nvidia-peermem")
    optional = {
        "support": support,
        "modules": modules,
        "imex": offer.names("imex") if wish.imex else [],
        "pin_version": row.get("pin_version") and not first,
        "formerly": row.get("formerly"),
    }
    return {
        "source": offer.source,
        "branch": offer.branch,
        "kernel_module": offer.kernel_module,
        "packages": offer.names(offer.kernel_module) + support,
        "first": first,
        "same_version": offer.names("same_version"),
        "fabric_manager": offer.names("fabric_manager") if fabric else [],
        "stream": row["stream"][offer.kernel_module].format(branch=offer.branch) if "stream" in row else None,
        "runfile": {"location": wish.runfile, "sha256": wish.runfile_sha256} if offer.source == "runfile" else None,
        **{key: value for key, value in optional.items() if value},
    }


def _hidden_switches(host: Host) -> Facts | None:
    for row in data.table("drivers")["hidden_switches"]:
        if len(host.gpus) > 1 and host.machine == row["machine"] and set(host.capabilities) <= set(row["capabilities"]):
            return dict(row)
    return None


def _needs_fabric_manager(host: Host, facts: Facts, wish: Wish) -> bool:
    if wish.fabric_manager is not None:
        return wish.fabric_manager
    return bool(facts["nvswitches"] or _hidden_switches(host))


def _is_complete(offer: Offer, fabric: bool, wish: Wish) -> bool:
    return (not fabric or "fabric_manager" in offer.row) and (not wish.imex or "imex" in offer.row)


def _offers(host: Host, wish: Wish, catalogue: Catalogue) -> list[Offer]:
    if not (wish.runfile and wish.source in ("auto", "runfile")):
        return list(driver_offers.fitting(host, wish.source, wish.branch, wish.kernel_module, catalogue))
    if not system_of(host):
        return []
    offers = driver_offers.of_runfile(host, wish.runfile, wish.kernel_module, catalogue)
    return [offer for offer in offers if wish.branch in (None, offer.branch)]


def _offer_in_use(host: Host, facts: Facts, wish: Wish, catalogue: Catalogue) -> list[Offer]:
    """Find the offer of the driver that gpufleet installed. Its branch and source stay until another is named."""
    ours = facts["driver"].get("installed")
    if not ours or wish.runfile or wish.branch not in (None, ours["branch"]):
        return []
    source = ours.get("source", "auto") if wish.source == "auto" else wish.source
    offers = driver_offers.fitting(host, source, ours["branch"], wish.kernel_module, catalogue)
    return [offer for offer in offers if offer.listed or offer.source == ours.get("source")][:1]


def _needs(host: Host, catalogue: Catalogue) -> str:
    first, last = branch_range(host, catalogue)
    if not last:
        span = f"{first} or later"
    elif not first:
        span = f"up to {last}"
    else:
        span = f"{first} to {last}"
    cards = " and ".join(sorted({str(gpu) for gpu in host.gpus}))
    return f"{cards} takes branch {span} with the {' or '.join(sorted(kernel_modules(host, catalogue)))} module"


def _reason(host: Host, offer: Offer, fabric: bool, catalogue: Catalogue) -> str:
    origin = {"distribution": f"{host.os}'s own archive", "nvidia": "NVIDIA's repository", "runfile": "your runfile"}
    verb = "has" if offer.listed else "will be asked for"
    reason = f"{_needs(host, catalogue)}, and {origin[offer.source]} {verb} {offer.branch}"
    if fabric:
        reason += ", with Fabric Manager for the NVSwitches"
    return reason


def _unknown_system(host: Host) -> str:
    known = ", ".join(row["id"] for row in data.table("drivers")["systems"])
    return (
        f"gpufleet cannot install packages on {host.os}; it knows {known}, Rocky, Alma, CentOS and Oracle Linux "
        "as rhel, and Linux Mint as ubuntu"
    )


def _nothing_fits(host: Host, wish: Wish, fabric: bool, catalogue: Catalogue) -> Conflict:
    by_hand = "install the driver yourself, with nvidia_driver_state: ignore until then"
    if not system_of(host):
        return Conflict("driver_unavailable", f"{_needs(host, catalogue)}, and {_unknown_system(host)}", by_hand)
    message = _needs(host, catalogue)
    if fabric:
        message += " and Fabric Manager"
    if wish.imex:
        message += " and IMEX"
    message += f"; gpufleet knows no such driver for {host.os}"
    asked = {
        "source": "runfile" if wish.runfile else wish.source,
        "branch": wish.branch,
        "kernel_module": wish.kernel_module,
    }
    if given := [f"{name} {value}" for name, value in asked.items() if value not in (None, "auto")]:
        message += f" with {', '.join(given)}"
    free = driver_offers.fitting(host, "auto", None, "auto", catalogue)
    if other := next((offer for offer in free if _is_complete(offer, fabric, wish)), None):
        way_out = f"use source {other.source}, branch {other.branch}, kernel_module {other.kernel_module}"
    elif fabric or wish.imex:
        way_out = by_hand
    else:
        way_out = f"name a fitting runfile in nvidia_driver_runfile, or {by_hand}"
    return Conflict("driver_unavailable", message, way_out)
