"""CUDA and cuDNN as system packages."""

from __future__ import annotations

import re
from fnmatch import fnmatch
from typing import Sequence

from ...common.errors import HostError
from ...fetch.delivery import Delivery
from ...packages.guard import Preview
from ...packages.managers import Manager
from ...packages.mirrors import viewed
from . import repositories
from .cuda_toolkit import system_link_kept
from .driver_names import driver_packages


def converge(manager: Manager, packages: Sequence[str], present: bool, check_mode: bool, supply: Delivery) -> list[str]:
    """Add or remove packages, and return those. Each is a name, or a name with a version pattern."""
    installed = manager.installed()
    found = {
        package: name
        for package in packages
        for name, version in installed.items()
        if package == name or ("*" in package and fnmatch(manager.exact(name, version), package))
    }
    changes = [package for package in packages if package not in found] if present else list(found.values())
    if not changes or check_mode:
        return changes
    with system_link_kept():
        if not present:
            repositories.drop_duplicate(manager.root)
            manager.remove([*changes, *_parts(manager, changes)])
            return changes
        with viewed(manager.root, supply) as manager.view:
            repositories.prepare(manager)
            manager.install(changes, check=_refuse_driver)
    return changes


def _parts(manager: Manager, names: Sequence[str]) -> list[str]:
    """List the packages that cuda-toolkit-X-Y brought and that nothing else needs. Their names hold X-Y too."""
    releases = [name[len("cuda-toolkit") :] for name in names if re.fullmatch(r"cuda-toolkit-\d+-\d+", name)]
    if not releases:
        return []
    # What depends on the toolkit is no part of it, whatever its name. It is left for the guard to see.
    unused = set(manager.unused_without(names)) - set(manager.preview("remove", names).removed)
    return sorted(name for name in unused if any(f"{release}-" in f"{name}-" for release in releases))


def _refuse_driver(preview: Preview) -> None:
    if drivers := sorted(driver_packages(preview.added)):
        raise HostError(f"these packages would bring the driver package {drivers[0]}; use another source")
