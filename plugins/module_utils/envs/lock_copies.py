"""What a host can give back to a controller that has lost its lock folder."""

from __future__ import annotations

from ..common.errors import HostError
from ..common.schema import BuiltPlan, Lock, LockRequest
from ..prefix.store import Store, read_lock, read_state


def installed(prefix: str) -> dict[str, BuiltPlan]:
    """Return the `pins` and `capabilities` of each environment. The entry of one that has lost its state is empty."""
    found: dict[str, BuiltPlan] = {}
    try:
        store = Store(prefix)
        for name in filter(store.linked, store.all_names()):
            live = store.live(name)
            found[name] = {}
            if live:
                plan = read_state(live)["plan"]
                found[name] = {"pins": plan.get("pins", {}), "capabilities": plan.get("capabilities", [])}
                if "packages" in plan:
                    found[name]["packages"] = plan["packages"]
    except (HostError, OSError):  # the tasks that use the prefix report what is wrong with it
        pass
    return found


def copies(store: Store, name: str, request: LockRequest) -> tuple[Lock | None, Lock | None]:
    """Return the live generation's copy of its lock, and the copy that answers this request. Either may be None."""
    linked = store.linked(name)
    locks = [read_lock(generation) for generation in (linked, *store.generations(name)) if generation]
    fitting = next((lock for lock in locks if lock.get("request") == request), None)
    return locks[0] if linked and locks[0] else None, fitting
