"""What a cache holds, and what of it can go. The controller's and the hosts' have one layout."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Any, Iterator

from .system import discard, held

# By kind, the folders that are pruned one by one. uv and micromamba keep books, so their caches go whole.
_ENTRIES = {
    "downloads": ["downloads/" + "[0-9a-f]" * 64],
    "compiled": ["wheels/*-" + "[0-9a-f]" * 12],
    "bundles": ["bundles/" + "[0-9a-f]" * 64],
    "unpacked": ["uv", "conda"],
}


def _entries(cache: Path) -> Iterator[dict[str, Any]]:
    folders = [
        (kind, path) for kind, patterns in _ENTRIES.items() for pattern in patterns for path in cache.glob(pattern)
    ]
    for kind, folder in folders:
        if folder.is_dir() and not folder.is_symlink():
            files = [os.lstat(os.path.join(place, name)) for place, _, names in os.walk(folder) for name in names]
            own = [about for about in files if about.st_nlink == 1]  # the others stay, in an environment
            in_use = len(own) < len(files) and kind == "unpacked"
            used = max([folder.stat().st_mtime, *(about.st_ctime for about in files if kind == "unpacked")])
            size = sum(about.st_size for about in own)
            yield {"kind": kind, "path": folder, "bytes": size, "used": used, "in_use": in_use}


def unused_bytes(cache: Path) -> int:
    """What is unpacked and in no environment."""
    return sum(entry["bytes"] for entry in _entries(cache) if entry["kind"] == "unpacked")


def survey(cache: Path, days: float | None, most_bytes: int | None, check_mode: bool) -> dict[str, Any]:
    """Remove what was not used for `days`, then the longest unused until `most_bytes` are left. Builds go first."""
    if check_mode or (days is None and most_bytes is None) or not cache.is_dir():
        return _prune(cache, days, most_bytes, True)
    with held(cache / ".lock"):
        return _prune(cache, days, most_bytes, False)


def _prune(cache: Path, days: float | None, most_bytes: int | None, check_mode: bool) -> dict[str, Any]:
    entries = sorted(_entries(cache), key=lambda entry: (entry["in_use"], entry["used"]))
    left = sum(entry["bytes"] for entry in entries)
    kinds = {kind: {"entries": 0, "bytes": 0, "pruned_entries": 0, "pruned_bytes": 0} for kind in _ENTRIES}
    for entry in entries:
        old = days is not None and not entry["in_use"] and entry["used"] <= time.time() - days * 86400
        goes = old or (most_bytes is not None and left > most_bytes)
        kinds[entry["kind"]]["pruned_" * goes + "entries"] += 1
        kinds[entry["kind"]]["pruned_" * goes + "bytes"] += entry["bytes"]
        left -= entry["bytes"] * goes
        if goes and not check_mode:
            discard(entry["path"])
    return {"path": str(cache), "kinds": kinds}
