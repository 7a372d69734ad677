"""What people have put into a generation by hand. A new generation has none of it."""

from __future__ import annotations

import filecmp
import os
import stat
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

from ..common.text import some_of
from ..prefix import contents, installed_files, micromamba
from ..prefix.store import LOCK_COPY, is_whole, read_lock, read_state

_LONGEST_CONDA_INSTALL = 600  # seconds
_MOST_NAMED = 10


class _Package(NamedTuple):
    label: str
    record: str  # the path of its dist-info or its file in conda-meta
    files: Sequence[str]
    by_hand: bool


class _Build:
    """Tells what the build made: by its list of files, or for a generation that has none, by their times."""

    def __init__(self, generation: Path) -> None:
        self.sizes = contents.recorded(generation)
        lock = generation / LOCK_COPY
        self._end = lock.stat().st_mtime if lock.exists() else 0.0
        times = [path.stat().st_mtime for path in generation.glob("conda-meta/*.json")]
        self._start = min([self._end, *times]) - _LONGEST_CONDA_INSTALL

    def made(self, path: str, about: os.stat_result) -> bool:
        if self.sizes is None:
            return self._start <= about.st_mtime <= self._end
        return path in self.sizes

    def was_edited(self, path: str, about: os.stat_result) -> bool:
        size = (self.sizes or {}).get(path)
        return bool(size) and about.st_size not in (0, size)  # an empty file is damage, not work


def additions(generation: Path, successor: Path | None = None) -> list[str]:
    """Name the packages and files that were added or edited by hand, less those that the successor has too."""
    build = _Build(generation)
    packages = [*_wheels(generation, build), *_conda_packages(generation, build)]
    of_packages = {path for package in packages for path in package.files}
    of_added_packages = {path for package in packages if package.by_hand for path in package.files}
    found = set()
    for package in packages:
        if package.by_hand and not (successor and (successor / package.record).exists()):
            found.add(package.label)
    folders = {folder for path in (*of_packages, *(build.sizes or ())) for folder in _folders_of(path)}
    for path, about in contents.walk(generation):
        if path not in of_packages and not build.made(path, about):
            label = next((folder for folder in _folders_of(path) if folder not in folders), path)
        elif build.was_edited(path, about) and path not in of_added_packages:
            label = f"{path} (edited)"
        else:
            continue
        if label in found or _is_gpufleets(generation, path, about):
            continue
        if not (successor and _is_same(generation / path, successor / path)):
            found.add(label)
    return sorted(found)


def in_words(names: Sequence[str]) -> str:
    """Join the first few."""
    return some_of(names, _MOST_NAMED)


def _wheels(generation: Path, build: _Build) -> Iterator[_Package]:
    built = read_state(generation)["packages"] if is_whole(generation) else None
    extensions = contents.extensions(generation)
    for dist_info in generation.glob("lib/python*/site-packages/*.dist-info"):
        if dist_info.parents[1].is_symlink():  # conda-forge's lib/python3.1
            continue
        record = str(dist_info.relative_to(generation))
        if built is not None:
            ours = dist_info.stem in built
        else:
            ours = any(build.made(f"{record}/{path.name}", path.lstat()) for path in dist_info.glob("RECORD"))
        files = list(installed_files.of_wheel(dist_info, generation))
        yield _Package(dist_info.stem.replace("-", " "), record, files, not ours and dist_info.stem not in extensions)


def _conda_packages(generation: Path, build: _Build) -> Iterator[_Package]:
    rows = micromamba.rows_of(read_lock(generation).get("conda"))
    locked = {micromamba.stem(row) for row in rows}
    for path in generation.glob("conda-meta/*.json"):
        record = f"conda-meta/{path.name}"
        files = [record, *installed_files.of_conda(path)]
        by_hand = path.stem not in locked
        if not locked:  # the copy of the lock is lost or damaged
            by_hand = build.sizes is not None and record not in build.sizes
        yield _Package(f"conda's {path.stem}", record, files, by_hand)


def _folders_of(path: str) -> Iterator[str]:
    """Yield a/ and a/b/ for a/b/c."""
    folder = ""
    for name in path.split("/")[:-1]:
        folder += f"{name}/"
        yield folder


def _is_gpufleets(generation: Path, path: str, about: os.stat_result) -> bool:
    """Recognise the records and launchers that are written after the build."""
    if path.startswith("etc/gpufleet/") or "/site-packages/gpufleet_" in path:
        return True
    if not path.startswith(("bin/", "etc/", "include/", "lib/")) or not stat.S_ISREG(about.st_mode):
        return False
    try:
        with (generation / path).open("rb") as file:
            return b"Written by gpufleet" in file.read(200)
    except OSError:
        return False


def _is_same(one: Path, other: Path) -> bool:
    if other.is_symlink():  # it may point at the very file that would be deleted
        return one.is_symlink() and os.readlink(one) == os.readlink(other)
    try:
        # The same holds for a folder on the way to it.
        return one.resolve() != other.resolve() and filecmp.cmp(one, other, shallow=False)
    except OSError:
        return False
