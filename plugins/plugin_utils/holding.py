"""Keep a host's plan as it was first given, whatever a later release of gpufleet would make of the same request."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..module_utils.formats import digest
from .catalogue import Catalogue
from .explain import SET_BY_YOU
from .host import Host
from .install_spec import has_common_glibc
from .lock_store import LockStore
from .request import Request

Stack = dict[str, Any]
_NO_BEARING_ON_PINS = ("environment", "editable", "patch", "env", "job", "docker")
_SHAPING = ("pins", "settings", "environment", "extras", "arguments", "job", "capabilities", "install")
_OWN_FILES = ("check", "patch")  # of a user's stack; their paths differ from controller to controller


def marks(request: Request, host: Host, sources: list[str], catalogue: Catalogue) -> dict[str, str]:
    """Digests of what the user and the host decide, and a release does not.

    The main pins hold while `key` is the same, all packages while `basis` is, and the whole plan while `asked` is.
    When `system` changes, they must pass the rules again.
    """
    asked = {name: value for name, value in asdict(request).items() if value}
    pinning = {name: value for name, value in asked.items() if name not in _NO_BEARING_ON_PINS}
    key = digest([pinning, host.capabilities, host.machine, sorted(sources)])
    basis = digest([key, catalogue.own.get(request.name), has_common_glibc(host)])
    cards: list[list[object]] = [[card.name, card.memory_mib] for card in (*host.gpus, *host.npus)]
    if host.slices:
        cards.append(["MIG", *host.slices])
    whole = digest([basis, {**asked, "environment": sorted(request.environment)}, cards])
    return {"key": key, "basis": basis, "asked": whole, "system": digest([host.driver, host.glibc, host.cann])}


def shape(stack: Mapping[str, Any]) -> str:
    """A digest of all in a stack's plan that reaches the host, less the values of the user's variables."""
    parts = {key: value for key, value in _without_secrets(stack).items() if key in _SHAPING}
    names = {key: Path(path).name for key in _OWN_FILES if (path := stack["install"][key])}
    return digest({**parts, "install": {**stack["install"], **names}})


def _without_secrets(stack: Mapping[str, Any]) -> Stack:
    """The folder of locks is meant for version control."""
    own = {name: "" for name in stack["environment"] if stack["reasons"].get(name) == SET_BY_YOU}
    return {**{key: value for key, value in stack.items() if key != "lock"}, "environment": stack["environment"] | own}


def held_plan(
    store: LockStore, choice: Mapping[str, Any], now: Mapping[str, str], request: Request, fresh: Stack | None
) -> Stack | None:
    """What stands in place of this release's plan `fresh`, if anything. `fresh` has the held pins where they work."""
    kept = store.held(choice.get("plan")) if choice.get("basis") == now["basis"] else None
    if not kept:
        return None
    main = ("python", "torch", "variant", "cann", request.name)
    works = fresh and all(fresh["pins"].get(pin) == kept["pins"].get(pin) for pin in main)
    if not works and choice["system"] != now["system"]:
        return None
    if choice["asked"] == now["asked"]:
        paths = {key: fresh["install"][key] for key in _OWN_FILES if fresh and Path(kept["install"][key] or "").root}
        stack = {**kept, "environment": {**kept["environment"], **request.environment}}
        stack["install"] = {**kept["install"], **paths}
    elif fresh and works:
        stack = {**fresh, "pins": kept["pins"], "reasons": {**kept["reasons"], **fresh["reasons"]}}
        stack["install"] = {**fresh["install"], "lock_request": kept["install"]["lock_request"]}
    else:
        return None
    return None if fresh and shape(stack) == shape(fresh) else stack


def remember(store: LockStore, name: str, stack: Mapping[str, Any]) -> None:
    """A plan that a playbook has altered since it was made is not held; its pins are."""
    lock, earlier = stack["lock"], store.choices(store.host).get(name, {})
    choice = {"key": lock["key"], "pins": dict(stack["pins"])}
    if lock.get("shape") == shape(stack):
        kept = store.held(earlier.get("plan"))
        plan = earlier["plan"] if kept and shape(kept) == lock["shape"] else store.hold(_without_secrets(stack))
        choice |= {key: lock[key] for key in ("basis", "asked", "system")}
        choice |= {"plan": plan, "lock": Path(lock["path"]).name}
    store.amend("stacks", {name: choice})
