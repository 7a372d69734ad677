"""Root runs nothing from a place that another user could alter."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Iterable, NamedTuple, Sequence

from .errors import HostError
from .files import read
from .process import run

TRUSTED = Path("/etc/gpufleet/trusted-folders")
_SHARED_WRITING = stat.S_IWGRP | stat.S_IWOTH


class Place(NamedTuple):
    path: str
    owner: int
    group: int
    mode: int


def is_root() -> bool:
    return os.geteuid() == 0


def require(path: Path, within: Iterable[Path] = ()) -> None:
    """Refuse, for root alone, a path that others can change: the way to it, and the parts `within` it."""
    if not is_root():
        return
    targets = [Path(os.path.abspath(path)), Path(os.path.realpath(path))]
    places = []
    for part in (*(each for target in targets for each in (*reversed(target.parents), target)), *within):
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            about = part.lstat()
            places.append(Place(str(part), about.st_uid, -1 if _has_acl(part) else about.st_gid, about.st_mode))
    judge(places, list(map(str, targets)), os.environ.get("SUDO_UID", ""), read(TRUSTED).splitlines())


def allows(path: Path) -> bool:
    try:
        require(path)
    except HostError:
        return False
    return True


def version_of(program: str | Path, timeout: float) -> str:
    """Return what a program that was merely found says of itself. Nothing, if root must not run it."""
    return run([program, "--version"], timeout).output if allows(Path(program)) else ""


def judge(places: Iterable[Place], targets: Sequence[str], sudoer: str, trusted: Sequence[str]) -> None:
    """Refuse a path that another user could change.

    Whoever became root through sudo counts as root. A sticky folder, such as /tmp, may lie on the way.
    """
    if any(line.startswith("/") and f"{targets[0]}/".startswith(f"{line.strip().rstrip('/')}/") for line in trusted):
        return
    for place in places:
        on_the_way = any(target.startswith(f"{place.path}/") for target in targets)
        harmless = stat.S_ISLNK(place.mode) or (place.mode & stat.S_ISVTX and on_the_way)
        if str(place.owner) not in ("0", sudoer):
            problem = f"belongs to user {place.owner}"
        elif not harmless and place.mode & (_SHARED_WRITING if place.group else stat.S_IWOTH):
            problem = "is writable by other users"
        else:
            continue
        raise HostError(
            f"root would rely on {targets[0]}, and {place.path} {problem}; run without root, use a place "
            f"that only root can write, such as /opt/gpufleet, or list this one in the host's {TRUSTED}"
        )


def _has_acl(path: Path) -> bool:
    """Tell whether a file has an access list. The group's bits are then the most that any listed user may do."""
    with suppress(OSError):
        return "system.posix_acl_access" in os.listxattr(path, follow_symlinks=False)
    return False


def seal(tree: Path) -> None:
    """Take write access away from all but root.

    Packages bring their own modes, and a setgid folder gives their files a group other than root's.
    """
    if is_root():
        for folder, _, names in os.walk(tree):
            for path in (folder, *(os.path.join(folder, name) for name in names)):
                mode = os.lstat(path).st_mode
                if mode & _SHARED_WRITING and not stat.S_ISLNK(mode):
                    os.chmod(path, stat.S_IMODE(mode) & ~_SHARED_WRITING)
