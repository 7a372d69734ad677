"""Keep runs from working on the same thing at once, with file locks."""

from __future__ import annotations

import contextlib
import fcntl
from pathlib import Path
from typing import IO, Iterator

INSTALL_LOCKS: list[int] = []  # the descriptors that `install_lock` holds


@contextlib.contextmanager
def file_lock(path: Path, shared: bool = False) -> Iterator[IO[bytes]]:
    """Lock a file for one process, or for any number that share it. The kernel frees the lock of one that dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab+") as file:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield file


@contextlib.contextmanager
def install_lock(path: Path) -> Iterator[None]:
    """Lock a file. If this process is killed, the installers that it started keep the lock until they have ended."""
    with file_lock(path) as file:
        INSTALL_LOCKS.append(file.fileno())
        try:
            yield
        finally:
            INSTALL_LOCKS.remove(file.fileno())
            fcntl.flock(file, fcntl.LOCK_UN)  # a daemon that an installer has left must not keep it
