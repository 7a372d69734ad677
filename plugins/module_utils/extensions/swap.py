"""A swap file that lasts for one build."""

from __future__ import annotations

import os
from pathlib import Path

from ..common import safe_paths
from ..common.errors import HostError
from ..common.files import read
from ..common.process import path_with_sbin, run_or_fail
from ..common.resources import free_mib

_SPARE_MIB = 2048


def add(path: Path, size_mib: int) -> None:
    if (free := free_mib(path.parent)) < size_mib + _SPARE_MIB:
        raise HostError(
            f"{path.parent} has {free} MiB free, too little for {size_mib} MiB of swap; use less, or another folder"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    safe_paths.require(path)  # or another user could put a link in its place
    os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    try:
        # Written out, since swap on a preallocated file fails on some file systems.
        run_or_fail("write the swap file", ["dd", "if=/dev/zero", f"of={path}", "bs=1M", f"count={size_mib}"])
        run_or_fail("format the swap file", ["mkswap", path], _with_sbin())
        run_or_fail("turn the swap file on", ["swapon", path], _with_sbin())
    except BaseException:
        path.unlink()
        raise


def remove(path: Path, root: Path = Path("/")) -> None:
    if any(
        line.split()[0] == str(path.resolve()).replace(" ", r"\040") for line in read(root / "proc/swaps").splitlines()
    ):
        run_or_fail(f"turn {path} off; free some memory and run again", ["swapoff", path], _with_sbin())
    path.unlink(missing_ok=True)


def _with_sbin() -> dict[str, str]:
    return {**os.environ, "PATH": path_with_sbin()}
