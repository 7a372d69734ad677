"""Whether a toolkit's folder still holds what was installed, in the place that it was installed for."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path

from ..common.files import read
from ..common.schema import ToolkitRecord
from . import contents, installed_files


def built_elsewhere(folder: Path, record: ToolkitRecord) -> str | None:
    """Return the path that a moved or copied toolkit was installed at. Its links and scripts still name that."""
    place = record.get("folder") or _place_in_exports(folder, record)
    if not place or (os.path.exists(place) and os.path.samefile(place, folder)):
        return None
    return str(place)


def _place_in_exports(folder: Path, record: ToolkitRecord) -> str | None:
    """Find the place of a toolkit of 0.4.0 or before, whose record does not name it."""
    if record.get("source") == "installers":
        exported = ":".join(record["exports"][0].values())
        place = re.search(rf"[^:]*/toolkits/{re.escape(folder.name)}(?=/)", exported)
        return place[0] if place else None
    assignment = re.search(r"^export (CUDA|CUDNN)_HOME=(.+)$", read(folder / "activate"), re.MULTILINE)
    if not assignment:
        return None
    home = shlex.split(assignment[2])[0]
    return os.path.dirname(home) if assignment[1] == "CUDA" else home


def lost(folder: Path, names_only: bool = False) -> list[str]:
    """Return the files that were installed, and are now gone or empty."""
    sizes = contents.recorded(folder)
    if sizes is None:  # 0.4.0 made no list, so conda's records and the files that a compile begins with must do
        of_conda = contents.by_the_installers(folder / "tools", [])
        sizes = {f"tools/{path}": size for path, size in of_conda.items()}
        if folder.name.startswith("cuda-"):
            sizes.update({"activate": 1, "cuda/bin/nvcc": 1})
        elif folder.name.startswith("cudnn-"):
            header = "cudnn_version.h" if (folder / "include/cudnn_version.h").exists() else "cudnn.h"
            sizes.update({"activate": 1, f"include/{header}": 1})
    return installed_files.lost(folder, sizes, names_only)


def is_purged(folder: Path) -> bool:
    """Tell whether a folder with no record is a toolkit of gpufleet's all the same."""
    if (folder / contents.CONTENTS).parent.is_dir():
        return True
    if read(folder / "activate").startswith("# Written by gpufleet"):
        return True
    has_no_file = all(path.is_dir() or path.is_symlink() for path in folder.rglob("*"))
    return has_no_file and (folder / "tools/conda-meta").is_dir()
