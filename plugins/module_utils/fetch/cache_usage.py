"""What a cache holds, and what of it can go. The controller's and the hosts' have one layout."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Iterator, NamedTuple

from ..common.locking import file_lock
from ..common.schema import CacheReport
from . import cache_marks

# By kind, the folders that are pruned one by one. uv and micromamba keep books, so their caches go whole.
_ENTRIES = {
    "downloads": ["downloads/" + "[0-9a-f]" * 64],
    "compiled": ["wheels/*-" + "[0-9a-f]" * 12],
    "bundles": ["bundles/" + "[0-9a-f]" * 64],
    "unpacked": ["uv", "conda", "gpufleet-uv", "gpufleet-conda"],
}


class Entry(NamedTuple):
    kind: str
    path: Path
    size: int
    used: float
    in_use: bool


def _named_like_entries(cache: Path) -> Iterator[tuple[str, Path]]:
    for kind, patterns in _ENTRIES.items():
        for path in sorted(path for pattern in patterns for path in cache.glob(pattern)):
            if path.is_dir() and not path.is_symlink():
                yield kind, path


def _entries(cache: Path) -> Iterator[Entry]:
    for kind, folder in _named_like_entries(cache):
        if cache_marks.is_own(kind, folder):
            paths = (os.path.join(place, name) for place, _, names in os.walk(folder) for name in names)
            files = [os.lstat(path) for path in paths if os.path.basename(path) != cache_marks.MARK]
            own = [about for about in files if about.st_nlink == 1]  # the others stay, in an environment
            in_use = len(own) < len(files) and kind == "unpacked"
            used = max([folder.stat().st_mtime, *(about.st_ctime for about in files if kind == "unpacked")])
            yield Entry(kind, folder, sum(about.st_size for about in own), used, in_use)


def unused_bytes(cache: Path) -> int:
    """Count what is unpacked and in no environment."""
    return sum(entry.size for entry in _entries(cache) if entry.kind == "unpacked")


def survey(cache: Path, days: float | None, most_bytes: int | None, check_mode: bool) -> CacheReport:
    """Remove what was not used for `days`, then the longest unused until `most_bytes` are left."""
    only_look = check_mode or (days is None and most_bytes is None)
    if only_look or not any(cache_marks.is_own(*found) for found in _named_like_entries(cache)):
        return _prune(cache, days, most_bytes, True)
    with file_lock(cache / ".lock"):  # running builds go first
        return _prune(cache, days, most_bytes, False)


def _prune(cache: Path, days: float | None, most_bytes: int | None, check_mode: bool) -> CacheReport:
    entries = sorted(_entries(cache), key=lambda entry: (entry.in_use, entry.used))
    own = {entry.path for entry in entries}
    left_alone = [str(path) for _, path in _named_like_entries(cache) if path not in own]
    left, pruned = sum(entry.size for entry in entries), []
    kinds = {kind: {"entries": 0, "bytes": 0, "pruned_entries": 0, "pruned_bytes": 0} for kind in _ENTRIES}
    for entry in entries:
        old = days is not None and not entry.in_use and entry.used <= time.time() - days * 86400
        if old or (most_bytes is not None and left > most_bytes):
            kinds[entry.kind]["pruned_entries"] += 1
            kinds[entry.kind]["pruned_bytes"] += entry.size
            left -= entry.size
            pruned.append(str(entry.path))
            if not check_mode:
                cache_marks.remove(entry.path)
        else:
            kinds[entry.kind]["entries"] += 1
            kinds[entry.kind]["bytes"] += entry.size
    return {"path": str(cache), "kinds": kinds, "pruned": pruned, "left_alone": left_alone}
