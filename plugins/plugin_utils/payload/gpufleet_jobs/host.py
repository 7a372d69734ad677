"""What was planned for this host, and the devices that this process may use."""

from __future__ import annotations

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any, Sequence

PLAN: dict[str, Any] = json.loads(Path(__file__).with_name("plan.json").read_text(encoding="utf-8"))
JOB: dict[str, Any] = PLAN["job"]
KIND: str = PLAN.get("device", "cuda")
VISIBLE: str = PLAN.get("visible_variable", "CUDA_VISIBLE_DEVICES")


def devices() -> list[str]:
    """List their names for VISIBLE. A scheduler may have given this job fewer than the host has."""
    import torch

    backend = getattr(torch, KIND, None)
    count = backend.device_count() if backend and backend.is_available() else 0
    named = os.environ[VISIBLE].split(",") if VISIBLE in os.environ else map(str, range(count))
    return list(named)[:count]


def gives(arguments: Sequence[str], *flags: str) -> bool:
    return any(argument.split("=")[0] in flags for argument in arguments)


def become(command: Sequence[str], dry_run: bool = False) -> None:
    """Replace this process, so that signals and the exit status are the job's own."""
    if dry_run:
        print(" ".join(map(shlex.quote, command)))
        return
    sys.stdout.flush()
    os.execvp(command[0], list(command))
