"""Decide whether a package transaction may run, from the package manager's own preview of it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Collection, Mapping, Sequence

from ..common.errors import HostError

# Packages that put a kernel into /boot. Headers and modules are not among them.
_KERNEL = re.compile(
    r"linux-(signed-)?(image|binary)-.*|(proxmox|pve)-kernel-\d.*"
    r"|kernel(\d+\.\d+)?(-(rt|16k|64k|uek|uek64k|ml|lt|plus|debug))*(-core|-uki-virt)?"
)


class UnsafeTransactionError(HostError):
    """The guard refused a transaction, and it did not run."""


class UnresolvableError(HostError):
    """The package manager found no way to carry out a transaction."""


@dataclass(frozen=True)
class Preview:
    """What a transaction would do."""

    added: Mapping[str, str]  # versions by name; upgrades and downgrades are included
    removed: Sequence[str]  # those that another package replaces are included


def is_kernel(name: str) -> bool:
    return _KERNEL.fullmatch(name) is not None


def judge(action: str, preview: Preview, may_remove: Collection[str], keep_command: str) -> None:
    """Refuse a transaction that brings a kernel, or that removes a package which is not in `may_remove`.

    `action` is the subject of the message, such as "installing dkms". `keep_command` marks a package as wanted.
    """
    for name, version in preview.added.items():
        if is_kernel(name):
            raise UnsafeTransactionError(
                f"{action} would also install the kernel {name} ({version}); upgrade and reboot first, then run again"
            )
    lost = [name for name in preview.removed if name not in may_remove]
    if lost:
        raise UnsafeTransactionError(
            f"{action} would remove {', '.join(lost)}; remove them yourself if that is right. "
            f"First run `{keep_command}` on what they brought and you still need, such as a CUDA toolkit"
        )
