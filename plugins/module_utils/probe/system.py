"""Probe all of a live host that bears on a GPU stack, the GPUs themselves aside."""

from __future__ import annotations

import os
import platform
import re
import shutil
from pathlib import Path

from ..common import safe_paths
from ..common.files import read
from ..common.resources import free_mib, host_suffix, memory_mib
from ..common.schema import Compiler, Facts, InstalledToolkit
from ..common.text import numbers_in
from . import network

_SECURE_BOOT = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
_TOOLKITS = ("usr/local/cuda*", "opt/cuda*", "opt/nvidia/cuda*")
_COMPILER_FOLDERS = ("opt/rh/*/root/usr/bin",)


def kernel_release(root: Path) -> str:
    return read(root / "proc/sys/kernel/osrelease") or platform.release()


def installed_kernels(root: Path) -> list[str]:
    """List the installed kernels, oldest first."""
    names = [path.name[len("vmlinuz-") :] for path in root.glob("boot/vmlinuz-[1-9]*")]
    return sorted(names, key=numbers_in)


def probe(disk_path: str, timeout: float, root: Path = Path("/")) -> Facts:
    kernel = kernel_release(root)
    memory = memory_mib(root)
    return {
        "os": operating_system(root),
        "machine": platform.machine(),
        "glibc": _glibc(),
        "kernel": kernel,
        "kernels": installed_kernels(root),
        "wsl": "microsoft" in kernel.lower(),
        "secure_boot": secure_boot(root),
        "toolkits": _toolkits(root, timeout),
        "compilers": _compilers(root, timeout),
        **network.probe(root),
        "cpus": len(os.sched_getaffinity(0)),
        "memory": {
            "total_mib": memory.get("MemTotal"),
            "available_mib": memory.get("MemAvailable"),
            "swap_mib": memory.get("SwapTotal"),
        },
        "disk": {"path": disk_path, "free_mib": free_mib(Path(disk_path)), "suffix": host_suffix(Path(disk_path))},
    }


def operating_system(root: Path) -> dict[str, str]:
    text = read(root / "etc/os-release") or read(root / "usr/lib/os-release")
    values = {key: value.strip("\"'") for key, value in re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE)}
    return {"id": values.get("ID", ""), "version": values.get("VERSION_ID", ""), "name": values.get("PRETTY_NAME", "")}


def secure_boot(root: Path) -> bool | None:
    """Tell whether Secure Boot is on. Return None if the firmware has it and its state cannot be read."""
    try:
        return (root / _SECURE_BOOT).read_bytes()[-1:] == b"\x01"
    except FileNotFoundError:
        efi = root / "sys/firmware/efi"
        return None if efi.exists() and not any(efi.glob("efivars/*")) else False
    except OSError:
        return None


def _glibc() -> str | None:
    try:
        return (os.confstr("CS_GNU_LIBC_VERSION") or "").partition(" ")[2] or None
    except (ValueError, OSError):  # another C library, such as musl
        return None


def _toolkits(root: Path, timeout: float) -> list[InstalledToolkit]:
    homes = {home.resolve() for pattern in _TOOLKITS for home in root.glob(pattern)}
    if nvcc := shutil.which("nvcc"):
        homes.add(Path(nvcc).resolve().parent.parent)
    found: list[InstalledToolkit] = []
    for home in sorted(homes):
        if release := re.search(r"release (\d+\.\d+)", safe_paths.version_of(home / "bin/nvcc", timeout)):
            found.append({"path": str(home), "version": release[1]})
    return found


def _compilers(root: Path, timeout: float) -> list[Compiler]:
    folders = [*map(Path, os.get_exec_path()), *(path for pattern in _COMPILER_FOLDERS for path in root.glob(pattern))]
    found: dict[Path, Compiler] = {}
    for folder in filter(lambda folder: os.access(folder, os.R_OK | os.X_OK), folders):
        for path in sorted([*folder.glob("gcc*"), *folder.glob("clang*")]):
            name = re.fullmatch(r"(gcc|clang)(-\d[\d.]*)?", path.name)
            if not name or path.resolve() in found:
                continue
            if version := re.search(r"\s(\d+\.\d+\.\d+)", safe_paths.version_of(path, timeout)):
                cxx = path.with_name(path.name.replace("gcc", "g++").replace("clang", "clang++"))
                found[path.resolve()] = {"name": name[1], "path": str(path), "version": version[1], "cxx": cxx.exists()}
    return list(found.values())
