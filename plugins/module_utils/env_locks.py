"""What a host can give back to a controller that has lost its folder of locks."""

from __future__ import annotations

import json
from typing import Any, Mapping

from .env_store import LOCK_COPY, Store, read_state
from .system import HostError, read


def installed(prefix: str) -> dict[str, dict[str, Any]]:
    """Return the `pins` and `capabilities` of each environment. The entry of one that has lost its state is empty."""
    found: dict[str, dict[str, Any]] = {}
    try:
        store = Store(prefix)
        for name in filter(store.linked, store.all_names()):
            live = store.live(name)
            plan = read_state(live)["plan"] if live else {}
            found[name] = {key: plan[key] for key in ("pins", "capabilities") if key in plan}
    except (HostError, OSError):  # the tasks that use the prefix report what is wrong with it
        pass
    return found


def copies(store: Store, name: str, request: Mapping[str, Any]) -> tuple[Any, Any]:
    """Return the live generation's copy of its lock, and the copy that answers this request. Either may be None."""
    linked = store.linked(name)
    locks = {}
    for generation in (*filter(None, [linked]), *store.generations(name)):
        try:
            locks[generation] = dict(json.loads(read(generation / LOCK_COPY)))
        except (ValueError, TypeError):
            continue
    fitting = next((lock for lock in locks.values() if lock.get("request") == request), None)
    return locks.get(linked) if linked else None, fitting
