"""Find what a driver that gpufleet installed has come to need since. It takes no root and no network."""

from __future__ import annotations

import shutil
from pathlib import Path

from ...common.schema import DriverRecord
from ...common.text import numbers_in
from ...probe.system import installed_kernels, kernel_release
from . import driver_services, driver_state
from .driver_names import branch_of, branch_packages


def upkeep(record: DriverRecord, timeout: float, root: Path = Path("/")) -> DriverRecord:
    """Report what the driver needs from an admin. Keys with nothing to tell are left out."""
    found: DriverRecord = {}
    if not record["version"]:  # the install is not finished
        return found
    installed = installed_kernels(root)
    kernels = [kernel for kernel in installed if kernel in (kernel_release(root), installed[-1])]
    if lacking := [kernel for kernel in kernels if not driver_state.module_files(root, kernel)]:
        found["kernels_without_module"] = lacking
    if services := driver_services.failed(root, timeout):
        found["failed_services"] = services
    if record["source"] != "runfile" and (newer := _newer_version(root, record["branch"], timeout)):
        found["newer_version"] = newer
    return found


def _newer_version(root: Path, branch: int, timeout: float) -> str | None:
    """Look for a later release of the branch in the package lists that the host last fetched."""
    # A host compiles each module that it imports, so this one waits until it is needed.
    from ...packages.managers import for_system

    managers = [for_system({"manager": "apt"}, root)]
    if (root / "etc/yum.repos.d").is_dir():  # a Debian host may have it too, for building images
        managers.append(for_system({"manager": "dnf" if shutil.which("dnf") else "yum"}, root))
    for manager in managers:
        for name, installed in branch_packages(manager.installed()).items():
            if "dkms" in name and branch_of(installed) == branch:
                versions = [installed]
                for offered in manager.cached_versions(name, timeout):
                    if branch_of(offered) == branch:
                        versions += branch_packages({name: offered}).values()
                newest = max(versions, key=numbers_in)
                return newest if newest != installed else None
    return None
