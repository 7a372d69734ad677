"""Who uses a generation on this host, and how much of the disk it takes."""

from __future__ import annotations

import os
import pwd
import re
from contextlib import suppress
from pathlib import Path
from typing import Iterator, Sequence

from ..common.files import read
from ..common.schema import DiskUse, User
from ..prefix.store import LOCK_COPY

_PROC = Path("/proc")


def processes(generations: Sequence[Path]) -> Iterator[tuple[int, Path]]:
    """Yield each process that this user may look at, with each of these generations that it uses."""
    marks = {
        os.fsencode(place) + end: path
        for path in generations
        for place in (path, path.resolve())
        for end in (b"/", b"\0")
    }
    for folder in _PROC.glob("[0-9]*") if marks else ():
        if folder.name != str(os.getpid()):
            text = b"\n".join(_traces(folder))
            yield from ((int(folder.name), path) for mark, path in marks.items() if mark in text)


def _traces(process: Path) -> Iterator[bytes]:
    """Yield a process's mapped files, variables and working folder."""
    for name in ("maps", "environ"):
        with suppress(OSError):
            yield (process / name).read_bytes()
    with suppress(OSError):
        yield os.fsencode(os.readlink(process / "cwd")) + b"\0"


def users(generation: Path) -> list[User]:
    """List the users with their processes. Each Python holds a lock, and anybody may see who holds one."""
    pids = {pid for pid, _ in processes([generation])}
    with suppress(OSError):
        about = (generation / LOCK_COPY).stat()
        file = f"{os.major(about.st_dev):02x}:{os.minor(about.st_dev):02x}:{about.st_ino}"
        pids |= set(map(int, re.findall(rf"FLOCK .* (\d+) {file} ", read(_PROC / "locks"))))
    by_name: dict[str, list[int]] = {}
    for pid in sorted(pids):
        with suppress(OSError):  # it has ended
            by_name.setdefault(_name_of((_PROC / str(pid)).stat().st_uid), []).append(pid)
    return [{"name": name, "pids": by_name[name]} for name in sorted(by_name)]


def _name_of(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def size(generation: Path) -> DiskUse:
    total = own = 0
    for folder, _, names in os.walk(generation):
        for name in names:
            with suppress(OSError):
                about = os.lstat(os.path.join(folder, name))
                total += about.st_size
                own += about.st_size if about.st_nlink == 1 else 0
    return {"bytes": total, "own_bytes": own}
