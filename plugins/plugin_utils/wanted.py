"""All that goes to a host with a stack's plan. Installing it and looking for drift must agree on this."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..module_utils.env_store import site_packages
from ..module_utils.formats import digest
from . import env_files, holding, kernel_plan
from .explain import SET_BY_YOU
from .exporting import export
from .locking import Locker


def wanted(name: str, stack: Mapping[str, Any], locker: Locker, folder: str | None) -> dict[str, Any]:
    """What comes from this release is held with the plan. The user's own files are read each time."""
    shape, check = holding.shape(stack), env_files.own_check(stack)
    # A missing file is reported before anything is resolved.
    if env_files.has_built_in_patch(stack, folder):
        patch = locker.steady(f"{name}'s patch", shape, lambda: env_files.patch(stack, folder))
    else:
        patch = env_files.patch(stack, folder)
    lock, changed = locker.stack(stack)
    launchers = locker.steady(f"{name}'s launchers", shape, lambda: env_files.launchers(stack))
    hub = locker.network.hf_endpoint
    mirrors = f"import os; os.environ.setdefault('HF_ENDPOINT', {hub!a})\n" if hub else ""  # empty: no such file

    def dockerfile() -> str:
        return export("dockerfile", name, stack, locker, folder, None)[0]

    if not lock or "base" not in (stack["install"].get("docker") or {}):
        text = None
    elif SET_BY_YOU in stack["reasons"].values():  # it holds the values of the user's variables
        text = dockerfile()
    else:
        text = locker.steady(f"{name}'s Dockerfile", [shape, digest(lock), patch, check, locker.sources], dockerfile)
    return {
        "changed": changed,
        "lock": lock,
        "patch": patch,
        "files": {**check, **launchers, f"{site_packages(Path(), stack['pins']['python'])}/gpufleet_hub.pth": mirrors},
        "dockerfile": text,
    }


def builds(
    name: str, stack: Mapping[str, Any], locker: Locker, lock: Mapping[str, Any] | None, kernels: Sequence[str]
) -> list[dict[str, Any]]:
    if stack["install"].get("docker") or not stack["install"].get("kernels"):
        return []
    inputs = [holding.shape(stack), lock and lock["git"], kernels]
    return locker.steady(f"{name}'s extensions", inputs, lambda: kernel_plan.builds(stack, lock, kernels))
