"""Guard the caches of unpacked packages. uv and micromamba link from them without checking what they hold."""

from __future__ import annotations

import fcntl
import os
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Callable, Iterator

from ..common.files import discard, flush, read, sync
from ..common.locking import file_lock, install_lock
from ..fetch.cache_marks import unpacking_folder
from . import installed_files


@contextmanager
def for_uv(cache: Path) -> Iterator[Path]:
    """Yield uv's cache, for a block that installs with it."""
    folder = unpacking_folder(cache, "uv")
    with _guarded(folder, cache / ".unpacking/uv", _uv_is_damaged):
        yield folder


@contextmanager
def for_conda(cache: Path) -> Iterator[Path]:
    """Yield micromamba's root prefix, for a block that installs with it."""
    folder = unpacking_folder(cache, "conda")
    with _guarded(folder / "pkgs", cache / ".unpacking/conda", _conda_is_damaged):
        yield folder


@contextmanager
def _guarded(folder: Path, marks: Path, is_damaged: Callable[[Path], bool]) -> Iterator[None]:
    """Empty a cache that cannot be trusted, and keep a mark on the disk until all that the block unpacked is there too.

    After a power cut a file may have its name and even its size, and not its content. So a mark that no process holds
    condemns the whole cache. Environments do not depend on it.
    """
    if _abandoned(marks) or is_damaged(folder):
        with file_lock(marks / ".lock"):  # another build may only have been half way through unpacking
            abandoned = _abandoned(marks)
            if folder.exists() and (abandoned or is_damaged(folder)):
                _empty(folder)
            for mark in abandoned:
                mark.unlink()
    mark = marks / uuid.uuid4().hex
    with file_lock(marks / ".lock", shared=True), install_lock(mark):
        sync(mark)
        try:
            yield
        finally:
            flush(marks)
            mark.unlink()


def _empty(folder: Path) -> None:
    """Remove what is in the folder. It may itself be a link to another disk, or a mount point."""
    for path in list(folder.iterdir()):
        if path.is_dir() and not path.is_symlink() and path.name != ".removed":
            discard(path)


def _abandoned(marks: Path) -> list[Path]:
    found = []
    for mark in marks.glob("[!.]*"):
        with suppress(BlockingIOError, FileNotFoundError), mark.open("rb+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            found.append(mark)
    return found


def _uv_is_damaged(folder: Path) -> bool:
    for wheel in folder.glob("archive-v*/*"):
        dist_info = next(wheel.glob("*.dist-info"), None)
        if dist_info is None or not all(read(dist_info / name) for name in ("METADATA", "WHEEL")):
            return True
        if installed_files.lost(wheel, installed_files.of_wheel(dist_info, wheel)):
            return True
    pointers = (path for suffix in ("rev", "http") for path in folder.glob(f"wheels-v*/**/*.{suffix}"))
    return any(path.stat().st_size == 0 for path in pointers)


def _conda_is_damaged(folder: Path) -> bool:
    for place, folders, _ in os.walk(folder):
        if "info" not in folders:
            continue
        folders.clear()
        package = Path(place)
        if not all(read(package / "info" / name) for name in ("index.json", "paths.json", "repodata_record.json")):
            return True
        if installed_files.lost(package, installed_files.of_conda(package / "info/paths.json")):
            return True
    return False
