"""Tell a driver's packages from other software, including NVIDIA's other software."""

from __future__ import annotations

import re
from typing import Mapping

from .smi_parsers import VERSION

_DRIVER_PACKAGE = re.compile(r"nvidia|^libcuda(1|debugger)|^libnvcuvid|^libnvoptix|^cuda-drivers")
# Debian versions these apart from the driver, and they work with any branch.
_ANY_BRANCH = re.compile(r"nvidia-(persistenced|modprobe|settings|xconfig)")
# These depend on a driver and have no use without it, though their names or versions do not say so.
_ACCESSORY = re.compile(
    r"nvidia-driver-pinning-.*|linux-(modules|objects|signatures)-nvidia-\d{3}.*|(lib)?nvidia-egl-.*|libnvsdm.*"
    r"|nvlink5.*|nvidia-(prime|support|installer-cleanup|kernel-common)|glx-alternative-nvidia"
)


def driver_packages(packages: Mapping[str, str]) -> dict[str, str]:
    """Pick those that belong to a driver, with its version. The container toolkit and CUDA have other numbers."""
    versions = {name: re.match(rf"(?:\d+:)?({VERSION})\b", version) for name, version in packages.items()}
    return {name: found[1] for name, found in versions.items() if found and _DRIVER_PACKAGE.search(name)}


def branch_packages(packages: Mapping[str, str]) -> dict[str, str]:
    """Pick the driver's packages that must all be of one branch."""
    return {name: version for name, version in driver_packages(packages).items() if not _ANY_BRANCH.fullmatch(name)}


def removable(installed: Mapping[str, str]) -> set[str]:
    """Return the packages that may go when the driver is removed or replaced."""
    return {*driver_packages(installed), *filter(_ACCESSORY.fullmatch, installed)}


def branch_of(version: str) -> int | None:
    found = re.match(r"(?:\d+:)?(\d{3,4})\.", version)
    return int(found[1]) if found else None
