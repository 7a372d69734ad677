"""The command line that runs a user's command in a live environment."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from ..common.errors import HostError
from ..prefix.activation import activated
from ..prefix.store import Store
from .container import RUNNER


def command_in(store: Store, name: str, command: Sequence[str]) -> list[str | Path]:
    generation = store.live(name)
    if generation is None:
        others = f"use {' or '.join(store.names())}" if store.names() else "check the prefix"
        raise HostError(f"there is no environment {name!r} in {store.root}; run `gpufleet apply`, or {others}")
    return [generation / RUNNER, *command] if (generation / RUNNER).exists() else activated(generation, *command)
