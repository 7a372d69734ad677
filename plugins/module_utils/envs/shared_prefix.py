"""Keep hosts with different GPUs from taking turns to replace each other's environment in a prefix that they share."""

from __future__ import annotations

import os
from typing import Sequence

from ..common.errors import HostError
from ..common.files import read_json
from ..common.schema import EnvState, StackPlan
from ..prefix import contents
from ..prefix.store import Store, read_state, site_packages


def builder(store: Store, gpus: Sequence[str]) -> EnvState:
    """Return what a generation's state says of the host that built it. A prefix of one host needs nothing."""
    if not store.suffix:
        return {}
    return {"host": store.suffix, "gpus": sorted(gpus)} if gpus else {"host": store.suffix}


def refuse_other_host(store: Store, name: str, stack: StackPlan, gpus: Sequence[str]) -> None:
    """Raise if another host has built the environment, and this one would change it only because the two differ."""
    generation = store.suffix and (store.live(name) or store.staged(name))
    state = read_state(generation) if generation else {}
    if not generation or state.get("host", store.suffix) == store.suffix:
        return
    other = state["host"][1:]
    shared = f"{store.root} is shared with {other}, which built this environment"
    apart = "give each kind of host its own gpufleet_prefix, or its own name in `env`"
    if state["plan"]["capabilities"] != stack["capabilities"]:
        raise HostError(f"{shared} for other GPUs; {apart}")
    site = site_packages(generation, state["plan"]["pins"]["python"])
    job = read_json(site / "gpufleet_jobs/plan.json").get("job")
    if job and job != stack.get("job") and state.get("gpus") != sorted(gpus):
        raise HostError(
            f"{shared} and sized its jobs otherwise; for other GPUs, {apart}. "
            f"If you have changed `job`, apply on {other} first"
        )
    place = contents.built_elsewhere(generation)
    if place and not os.path.exists(place):
        raise HostError(
            f"{shared} as {place}; mount the prefix at one path on all hosts. "
            f"If it has moved, apply on {other} first, or run `gpufleet remove {name}`"
        )
