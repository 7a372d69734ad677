"""Start, stop and check the driver's systemd services."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Sequence

from ...common.errors import HostError
from ...common.process import run, run_or_fail

PERSISTENCE = "nvidia-persistenced"
FABRIC_MANAGER = "nvidia-fabricmanager"
_START_SECONDS = 600  # Fabric Manager trains every NVLink first


def _systemd_runs(root: Path) -> bool:
    """Tell a booted host from a container or an image that is being built."""
    return (root / "run/systemd/system").exists()


def reload(root: Path) -> None:
    """Have systemd read a changed unit. Call it for nothing else: a reload takes the GPUs from running containers."""
    if _systemd_runs(root):
        run(["systemctl", "daemon-reload"])


def enable(units: Sequence[str]) -> None:
    if units and shutil.which("systemctl"):
        run_or_fail(f"enable {' and '.join(units)}", ["systemctl", "--no-reload", "enable", *units])


def start(root: Path, units: Sequence[str]) -> None:
    """Start the services and require them to run. Soon after a boot, this waits for a start that is under way."""
    if not _systemd_runs(root):
        return
    for unit in units:
        run(["systemctl", "reset-failed", unit], 60)  # or too many failures in a row would bar the start
        run(["systemctl", "start", unit], _START_SECONDS)
        if run(["systemctl", "is-active", "--quiet", unit], 60).code != 0:
            log = run(["journalctl", "--boot", "--no-pager", "--output=cat", "--lines=8", f"--unit={unit}"], 60)
            raise HostError(f"the service {unit} does not run; see `journalctl -u {unit}` and `dmesg`:\n{log.tail()}")


def stop(root: Path) -> None:
    if _systemd_runs(root):
        for unit in (FABRIC_MANAGER, PERSISTENCE):
            run(["systemctl", "stop", unit])  # it may not be there


def disable() -> None:
    for unit in (FABRIC_MANAGER, PERSISTENCE):
        run(["systemctl", "--no-reload", "disable", unit])  # it may not be there


def failed(root: Path, timeout: float = 30) -> list[str]:
    """List the services that have failed. One that an admin has stopped is not among them."""
    if not _systemd_runs(root):
        return []
    units = (PERSISTENCE, FABRIC_MANAGER)
    return [unit for unit in units if run(["systemctl", "is-failed", unit], timeout).output.strip() == "failed"]
