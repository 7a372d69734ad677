"""The reasons not to touch a host's driver. They are all checked before anything changes."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Iterator

from .host_probe import secure_boot
from .system import read, run

UNINSTALLER = "usr/bin/nvidia-uninstall"
_SIGNING_KEYS = ("var/lib/dkms/mok.pub", "var/lib/shim-signed/mok/MOK.der")
_DAEMONS = ("nvidia-persiste", "nv-fabricmanage")  # the driver's own, as the kernel shortens them


def refusals(root: Path, source: str | None, packages: list[str], drained_first: bool) -> Iterator[str]:
    """`source` is None for a removal. `packages` are the driver packages that are installed."""
    if source and secure_boot(root) is not False and not _key_enrolled(root):
        yield (
            "Secure Boot is on (or cannot be read) and no DKMS signing key is enrolled, so the kernel would reject the "
            "module. Install dkms and mokutil, make a key (`dkms generate_mok`, or "
            "`update-secureboot-policy --new-key` on "
            f"Ubuntu), run `mokutil --import /{_SIGNING_KEYS[0]}` and confirm it at the console on reboot; "
            "or turn Secure Boot off"
        )
    if source not in (None, "runfile") and (root / UNINSTALLER).exists():
        yield f"a driver from a runfile is installed, and packages over it break both. Run `/{UNINSTALLER}` first"
    if source == "runfile" and packages:
        yield f"a packaged driver is installed ({packages[0]}). Remove it first, with nvidia_driver_state: absent"
    if not drained_first:
        yield from busy(root)


def busy(root: Path) -> Iterator[str]:
    if jobs := gpu_users(root):
        yield f"jobs are using the GPU ({', '.join(jobs[:5])}). Wait for them, or set nvidia_driver_drain_command"


def gpu_users(root: Path) -> list[str]:
    """Processes with a GPU open. Unlike nvidia-smi, this also works when the driver does not."""
    users = []
    for process in root.glob("proc/[0-9]*"):
        name = read(process / "comm")
        if name not in _DAEMONS and any(
            re.fullmatch(r"/dev/nvidia(\d+|ctl|-uvm)", path) for path in _open_files(process)
        ):
            users.append(f"{name}, process {process.name}")
    return users


def _open_files(process: Path) -> Iterator[str]:
    try:
        handles = os.listdir(process / "fd")
    except OSError:  # it has ended
        return
    for handle in handles:
        try:
            yield os.readlink(process / "fd" / handle)
        except OSError:
            continue


def _key_enrolled(root: Path) -> bool:
    keys = (root / name for name in _SIGNING_KEYS)
    return any("is already enrolled" in run(["mokutil", "--test-key", key]).output for key in keys if key.exists())
