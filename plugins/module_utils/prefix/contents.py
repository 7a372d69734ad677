"""What a generation should hold, and whether it still does."""

from __future__ import annotations

import json
import os
import re
import shlex
import stat
from pathlib import Path
from typing import Iterator

from ..common.files import read, read_json, write
from ..common.formats import STATE_FORMAT
from . import installed_files
from .installed_files import Sizes
from .store import WHEEL_RECORDS, read_state, site_packages

CONTENTS = "etc/gpufleet/contents.json"
# Installers rewrite or drop these, and nothing that runs needs them.
_BOOKKEEPING = re.compile(
    r"\.lock|conda-meta/history|.*\.dist-info/(INSTALLER|REQUESTED|uv_\w+\.json|direct_url\.json)"
)


def walk(generation: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yield each file and link by its path below the generation, without bytecode and the installers' bookkeeping."""
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        for entry in list(os.scandir(generation / folder)):
            path = folder + entry.name
            if not entry.is_dir(follow_symlinks=False):
                if not _BOOKKEEPING.fullmatch(path):
                    yield path, entry.stat(follow_symlinks=False)
            elif entry.name != "__pycache__":
                waiting.append(f"{path}/")


def record(generation: Path) -> None:
    """List all that the build has made."""
    sizes = {path: 0 if stat.S_ISLNK(about.st_mode) else about.st_size for path, about in walk(generation)}
    write(generation / CONTENTS, json.dumps({"format": STATE_FORMAT, "files": sizes}, sort_keys=True) + "\n")


def recorded(generation: Path) -> Sizes | None:
    """Return the build's list of files. Generations of 0.4.0 and before have none."""
    document = read_json(generation / CONTENTS)
    return document.get("files") if document.get("format") == STATE_FORMAT else None


def extensions(generation: Path) -> list[str]:
    """Return the compiled extensions that were added after the build, as NAME-VERSION.

    One whose record is damaged is left out, and so is installed again.
    """
    records = map(read_json, sorted(generation.glob(f"{WHEEL_RECORDS}/*.json")))
    return [record["distribution"] for record in records if "distribution" in record]


def lost(generation: Path, names_only: bool = False) -> list[str]:
    """Return the files that were installed, and are now gone or empty."""
    state = read_state(generation)
    site = site_packages(generation, state["plan"].get("pins", {}).get("python", ""))
    sizes = recorded(generation)
    if sizes is None:
        sizes = by_the_installers(generation, [site / f"{name}.dist-info" for name in state.get("packages", ())])
    for dist_info in (site / f"{name}.dist-info" for name in extensions(generation)):
        if dist_info.exists():  # one that was uninstalled whole is put back in place
            installed_files.merge(sizes, installed_files.of_wheel(dist_info, generation))
    return [path for path in installed_files.lost(generation, sizes, names_only) if not _BOOKKEEPING.fullmatch(path)]


def by_the_installers(generation: Path, dist_infos: list[Path]) -> Sizes:
    """List the files by conda's records and uv's.

    conda's Python distributions, such as pip, are left out: uv replaces them, and their records stay behind.
    """
    sizes: Sizes = {}
    of_conda: set[str] = set()
    for record in generation.glob("conda-meta/*.json"):
        files = installed_files.of_conda(record)
        if any(re.search(r"site-packages/[^/]+\.(dist|egg)-info", path) for path in files):
            of_conda.update(files)
        else:
            installed_files.merge(sizes, files)
    for dist_info in dist_infos:
        metadata = os.path.relpath(dist_info / "METADATA", generation)
        if metadata not in of_conda or read(dist_info / "INSTALLER") == "uv":
            installed_files.merge(sizes, installed_files.of_wheel(dist_info, generation))
    return sizes


def built_elsewhere(generation: Path) -> str | None:
    """Return the path that a moved or copied generation was built for. Its scripts and libraries still name that."""
    assignment = re.search(r"^export CONDA_PREFIX=(.+)$", read(generation / "bin/activate"), re.MULTILINE)
    if not assignment:
        return None
    place = shlex.split(assignment[1])[0]
    return None if os.path.exists(place) and os.path.samefile(place, generation) else place


def fault(generation: Path, names_only: bool = False) -> str | None:
    """Say why a generation cannot be used any more, if that is so."""
    if place := built_elsewhere(generation):
        return f"it was built as {place}, and an environment cannot be moved or copied"
    if files := lost(generation, names_only):
        return f"it has lost {len(files)} of its files, such as {files[0]}"
    return None
