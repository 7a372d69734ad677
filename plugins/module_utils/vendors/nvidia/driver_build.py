"""Install what DKMS needs, and have it build the driver's module."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Sequence

from ...common.errors import HostError
from ...common.process import run
from ...common.text import numbers_in
from ...packages import output_parsers
from ...packages.guard import UnresolvableError, UnsafeTransactionError, is_kernel
from ...packages.managers import Apt, Manager, Rpm
from . import driver_state
from .driver_names import branch_of


def install_tools(manager: Manager, kernels: Sequence[str]) -> None:
    """Install DKMS, a compiler and the kernels' headers. What is there is not named, since that would upgrade it."""
    installed = manager.all_installed()
    present = {name for name, _ in installed} | {manager.exact(name, version) for name, version in installed}
    wanted = tools(manager) + [name for kernel in kernels for name in headers(manager, kernel)]
    if isinstance(manager, Rpm) and "dkms" not in present:
        wanted += _matched_headers(manager)
    try:
        manager.install([name for name in wanted if not {name, _without_architecture(name)} & present])
    except UnresolvableError as error:
        way_out = "If a kernel's headers are no longer published, upgrade the kernel, reboot and run again."
        if not manager.delivered:
            way_out += " If the host reaches no repository, set gpufleet_delivery: controller"
        raise HostError(f"{error}\n{way_out}") from None
    if isinstance(manager, Apt):
        _follow_later_kernels(manager)


def tools(manager: Manager) -> list[str]:
    if not isinstance(manager, Rpm):
        return ["dkms", "build-essential"]
    return ["dkms", "gcc", "make", "yum-plugin-versionlock" if manager.is_yum else "python3-dnf-plugin-versionlock"]


def headers(manager: Manager, kernel: str) -> list[str]:
    """Name the packages that a build for this kernel needs."""
    if not isinstance(manager, Rpm):
        return [f"linux-headers-{kernel}"]
    family, release = _family(manager, kernel), kernel.partition("+")[0]
    packages = [f"{family}-devel-{release}"]
    if ".amzn" in kernel:  # Amazon's kernel lacks the DRM modules, which the driver links to
        packages.append(f"{family}-modules-extra-{release}")
    return packages


def matched_headers_for(manager: Rpm, kernel: str) -> list[str]:
    """Name the package that ties this kernel to its headers, where the system has one."""
    name, version = f"{_family(manager, kernel)}-devel-matched", _without_architecture(kernel.partition("+")[0])
    return [manager.exact(name, version)] if version in manager.versions(name) else []


def _without_architecture(release: str) -> str:
    return re.sub(r"\.(x86_64\w*|aarch64)$", "", release)


def _family(manager: Rpm, kernel: str) -> str:
    """Find how the names of a kernel's packages start. Where its release does not tell, the repositories do."""
    release, _, variant = kernel.partition("+")
    if variant:
        return f"kernel-{variant}"
    if re.search(r"\.el\d+uek\b", release):
        return "kernel-uek"
    if re.search(r"\.rt\d+\.", release):
        return "kernel-rt"
    if ".elrepo" in release:
        families = ["kernel-lt", "kernel-ml"]
    elif ".amzn" in release:
        families = ["kernel" + ".".join(release.split(".")[:2]), "kernel"]
    else:
        return "kernel"
    version = _without_architecture(release)
    return next((name for name in families if version in manager.versions(f"{name}-devel")), families[-1])


def _matched_headers(manager: Rpm) -> list[str]:
    """Name `kernel-devel-matched` for a kernel that is installed.

    From RHEL 9, DKMS requires that package. Left to itself, dnf takes the newest, which brings the core of the newest
    kernel without its modules.
    """
    installed = manager.all_installed()
    names = {name for name, _ in installed}
    packages = []
    for core in sorted(name for name in names if is_kernel(name) and name.endswith("-core")):
        matched = core[: -len("core")] + "devel-matched"
        if matched not in names:
            fitting = {version for name, version in installed if name == core} & set(manager.versions(matched))
            if fitting:
                packages.append(manager.exact(matched, max(fitting, key=numbers_in)))
    return packages


def _follow_later_kernels(manager: Apt) -> None:
    """Install the twin of a metapackage such as linux-image-amd64, which brings the headers of each later kernel.

    A newer twin can depend on a newer kernel. It is then left out, and the probe notices when a kernel lacks a module.
    """
    installed = manager.installed()
    for image, version in installed.items():
        flavour = re.fullmatch(r"linux-image-(?!\d|unsigned|extra)(.+)", image)
        if not flavour or (twin := f"linux-headers-{flavour[1]}") in installed:
            continue
        if offered := manager.versions(twin):
            try:
                manager.install([manager.exact(twin, version) if version in offered else twin])
            except (UnsafeTransactionError, UnresolvableError):
                continue


def module_of(root: Path, kernel: str, branch: int, flavour: str) -> str | None:
    """Return the version of a kernel's module, if it is of this branch and flavour."""
    built = driver_state.built_module(root, kernel)
    if built and branch_of(built[0]) == branch and built[1] == flavour:
        return built[0]
    return None


def build(root: Path, kernel: str, branch: int, flavour: str) -> str:
    """Return the module's version, and build it if need be. A package can install without error and leave none."""
    if version := module_of(root, kernel, branch, flavour):
        return version
    output = run(["dkms", "autoinstall", "-k", kernel]).output
    if version := module_of(root, kernel, branch, flavour):
        return version
    raise HostError(
        f"no {flavour} module of branch {branch} was built for kernel {kernel}; do not reboot, and see make.log under "
        "/var/lib/dkms. If the kernel is too new for the driver, remove that kernel or change the driver\n"
        + output_parsers.cause_of_failure(output, root)
    )
