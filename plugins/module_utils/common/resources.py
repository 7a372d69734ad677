"""Measure a host's memory and disks."""

from __future__ import annotations

import os
import re
import shutil
import socket
from pathlib import Path

from .files import read


def memory_mib(root: Path) -> dict[str, int]:
    """Return the sizes in /proc/meminfo, by name."""
    return {key: int(size) >> 10 for key, size in re.findall(r"(\w+): +(\d+) kB", read(root / "proc/meminfo"))}


def free_mib(path: Path) -> int:
    """Free space where `path` is, or would be made."""
    existing = next(folder for folder in (path, *path.absolute().parents) if os.path.exists(folder))
    return shutil.disk_usage(existing).free >> 20


_SHARED_MARK = "etc/shared"
_NETWORK_SYSTEMS = re.compile(r"nfs4?|cifs|smb3|lustre|gpfs|beegfs|ceph|wekafs|panfs|fuse\.(glusterfs|ceph|juicefs).*")


def host_suffix(prefix: Path, mounts: Path = Path("/proc/self/mounts")) -> str:
    """Return the suffix that tells this host's files from other hosts' in a prefix that they share.

    Empty if it is this host's alone.
    """
    place, kind = f"{os.path.realpath(prefix)}/", ""
    rows = (line.split()[1:3] for line in read(mounts).splitlines())
    for folder, system in sorted(rows, key=lambda row: len(row[0])):
        if place.startswith(folder.rstrip("/") + "/"):
            kind = system
    shared = _NETWORK_SYSTEMS.fullmatch(kind) or os.path.exists(prefix / _SHARED_MARK)
    return f"@{socket.gethostname()}" if shared else ""
