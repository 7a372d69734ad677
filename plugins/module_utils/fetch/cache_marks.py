"""Tell the folders that gpufleet made in a cache from a user's, which may lie beside them under the same names.

Releases up to 0.4.0 wrote no MARK. Their folders are known by what only gpufleet would have put in them.
"""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path
from typing import Iterator

from ..common.errors import HostError
from ..common.files import read, write

MARK = ".made-by-gpufleet"
_BIN = ".gpufleet-removed"
_OF_UV = r"[a-z-]+-v\d+|CACHEDIR\.TAG|\.gitignore|\.lock|\.tmp\w+"
_FROM_DOWNLOADS = re.compile(r'"url": *"file://[^"]*/downloads/[0-9a-f]{64}/')


def unpacking_folder(cache: Path, tool: str) -> Path:
    """Make and mark the folder in which `uv` or `conda` unpacks. If a user's folder has that name, take another."""
    usual, other = cache / tool, cache / f"gpufleet-{tool}"
    for folder in (other, usual) if os.path.lexists(other) else (usual, other):
        if not os.path.lexists(folder) or is_own("unpacked", folder) or _is_empty(folder):
            folder.mkdir(parents=True, exist_ok=True)
            if not (folder / MARK).exists():
                (folder / MARK).touch()
            if folder == other and usual.is_dir():
                write(cache / f".{tool}-is-not-gpufleets", "")  # so that it is never taken for an earlier release's
            return folder
    raise HostError(f"{usual} and {other} were not made by gpufleet, and are left alone; move one of them")


def is_own(kind: str, folder: Path) -> bool:
    """Tell whether gpufleet made this entry. `kind` is one of those that `gpufleet cache` shows."""
    try:
        names = set(os.listdir(folder))
    except OSError:
        return False
    if MARK in names:
        return True
    if kind == "downloads":  # whole, or interrupted, or a source release that pip fetched
        return ".whole" in names or _only(names, r"\.lock|\.partial") or folder.name in read(folder / "requirement.txt")
    if kind == "bundles":
        interrupted = (folder.parent / ".lock").exists() and _only(names, "downloads|made|wheels|locks|hosts")
        return ".whole" in names or interrupted
    if kind == "compiled":
        ours = ".lock" in names or _is_of_a_host(folder.parent.parent)
        return ours and _only(names, r"\.lock|sha256|.+\.whl|tmp\w{8}")
    return _is_earlier_unpacking(folder, names)


def _is_earlier_unpacking(folder: Path, names: set[str]) -> bool:
    if (folder.parent / f".{folder.name}-is-not-gpufleets").exists():
        return False
    if folder.name == "uv":  # a controller never had one
        return "CACHEDIR.TAG" in names and _only(names, _OF_UV) and _is_of_a_host(folder.parent)
    records = list(_conda_records(folder / "pkgs")) if names == {"pkgs"} else []
    return bool(records) and all(map(_FROM_DOWNLOADS.search, records))


def _conda_records(packages: Path) -> Iterator[str]:
    for place, folders, _ in os.walk(packages):
        if record := read(Path(place, "info/repodata_record.json")):
            folders.clear()
            yield record


def _is_of_a_host(cache: Path) -> bool:
    return cache.name == "cache" and any(cache.parent.glob("generations/*/*/etc/gpufleet/state.json"))


def _only(names: set[str], pattern: str) -> bool:
    return bool(names) and all(re.fullmatch(pattern, name) for name in names)


def _is_empty(folder: Path) -> bool:
    return folder.is_dir() and os.access(folder, os.R_OK) and not os.listdir(folder)


def remove(folder: Path) -> None:
    """Remove an entry so that it is never half there under its own name. What an interrupted removal left goes too."""
    aside = folder.with_name(_BIN)
    shutil.rmtree(aside, ignore_errors=True)
    shutil.rmtree(folder.rename(aside))
