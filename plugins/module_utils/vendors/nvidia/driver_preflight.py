"""The reasons not to touch a host's driver. They are all checked before anything changes."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Iterator

from ...common.files import read
from ...common.process import run
from ...probe.system import operating_system, secure_boot

UNINSTALLER = "usr/bin/nvidia-uninstall"
_DKMS_KEY = "var/lib/dkms/mok.pub"
_UBUNTU_KEY = "var/lib/shim-signed/mok/MOK.der"
_VENDOR_CAPABILITY = 0x09
_DAEMONS = ("nvidia-persiste", "nv-fabricmanage")  # the driver's own, as the kernel shortens them


def refusals(root: Path, source: str | None, packages: list[str], drained_first: bool) -> Iterator[str]:
    """List the reasons not to change the driver now.

    `source` is None for a removal. `packages` are the driver packages that are installed.
    """
    if source and secure_boot(root) is not False and not _key_enrolled(root):
        key, make = _signing_key(root)
        yield (
            "Secure Boot is on (or cannot be read) and no DKMS signing key is enrolled, so the kernel would reject the "
            f"module. Install dkms and mokutil, make a key (`{make}`), run `mokutil --import /{key}` and confirm it at "
            "the console on reboot; or turn Secure Boot off"
        )
    if source not in (None, "runfile") and (slots := vgpu_slots(root)):
        yield (
            f"the GPU at {slots[0]} is a vGPU, which only the guest driver of its hypervisor's release can drive. "
            "Name that file (NVIDIA-Linux-...-grid.run) in nvidia_driver_runfile"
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
    """Return processes with a GPU open. Unlike nvidia-smi, this also works when the driver does not."""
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


def vgpu_slots(root: Path) -> list[str]:
    """List the NVIDIA devices that are a hypervisor's share of a card. Only root can read the mark."""
    devices = sorted(root.glob("sys/bus/pci/devices/*"))
    return [path.name for path in devices if read(path / "vendor") == "0x10de" and _has_vgpu_mark(path / "config")]


def _has_vgpu_mark(path: Path) -> bool:
    """Look for "VF" in the vendor's PCI capability, as vgpu-util of NVIDIA/gpu-driver-container does."""
    try:
        with path.open("rb") as file:
            config = file.read(256)
    except OSError:
        return False
    position, seen = config[0x34] if len(config) == 256 else 0, set()
    while 0 < position < 252 and position not in seen:
        if config[position] == _VENDOR_CAPABILITY:
            return config[position + 3 : position + 5] == b"VF"
        seen.add(position)
        position = config[position + 1]
    return False


def _signing_key(root: Path) -> tuple[str, str]:
    """Return the key that DKMS signs with on this system, and the command that makes it."""
    if operating_system(root)["id"] in ("ubuntu", "linuxmint"):
        return _UBUNTU_KEY, "update-secureboot-policy --new-key"
    return _DKMS_KEY, "dkms generate_mok"


def _key_enrolled(root: Path) -> bool:
    keys = (root / name for name in (_DKMS_KEY, _UBUNTU_KEY))
    return any("is already enrolled" in run(["mokutil", "--test-key", key]).output for key in keys if key.exists())
