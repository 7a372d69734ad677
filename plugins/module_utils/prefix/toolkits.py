"""CUDA toolkits and cuDNN releases, side by side in PREFIX/toolkits. None of them is on any path until activated.

cuda-X.Y/cuda      CUDA_HOME: the toolkit itself, or a link to one elsewhere on the host
cuda-X.Y/tools     a host compiler that this nvcc accepts, git and ninja
cudnn-V-cudaX      include and lib
gcc-N/tools        the compiler of torch.compile and Triton, where the host has none that will do
NAME-V             another vendor's toolkit, or only the record of one elsewhere on the host
"""

from __future__ import annotations

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence

from ..common import safe_paths
from ..common.errors import HostError
from ..common.files import flush, read, write
from ..common.formats import TOOLKIT_FORMAT, digest, format_problem
from ..common.resources import host_suffix
from ..common.schema import Exports, Lock, ToolkitPlan, ToolkitRecord, UserFile
from ..fetch.delivery import Delivery
from ..fetch.download import obtain
from . import compiler, contents, disk_space, micromamba, toolkit_contents
from .activation import sourcing
from .store import Store

_RECORD = "gpufleet.json"
Filler = Callable[[Path, ToolkitPlan, Sequence[Path]], Optional[Exports]]


def folder_of(store: Store, name: str) -> Path:
    return store.root / "toolkits" / store.link(name).name


def record_of(folder: Path) -> ToolkitRecord | None:
    """Read a toolkit's record. Its `fingerprint` is null until the install has finished."""
    if not folder.exists():
        return None
    if _was_cut_short(folder):
        return {"format": TOOLKIT_FORMAT, "source": None, "version": None, "fingerprint": None}
    try:
        record: ToolkitRecord = json.loads(read(folder / _RECORD))
    except ValueError:
        raise HostError(f"{folder} was not made by gpufleet, and is left alone; move it away") from None
    if problem := format_problem(record, TOOLKIT_FORMAT):
        raise HostError(f"{folder / _RECORD} {problem}")
    return record


def _was_cut_short(folder: Path) -> bool:
    """Tell whether a power cut or a purge has left this folder with an empty record, or with none."""
    if (folder / _RECORD).is_file():
        return (folder / _RECORD).stat().st_size == 0
    if not folder.is_dir():
        return False
    return all(path.name.startswith(f".{_RECORD}.") for path in folder.iterdir()) or toolkit_contents.is_purged(folder)


def is_current(folder: Path, plan: ToolkitPlan, lock: Lock) -> bool:
    """Tell whether this very toolkit is installed, and has been neither moved nor purged."""
    # The probe also finds a toolkit of ours that is on PATH, which must not become a link to itself.
    home = plan.get("home")
    itself = folder.resolve() in Path(home).resolve().parents if home else False
    if not _is_usable(folder):
        if itself:
            raise HostError(f"{folder} is moved or damaged; take it off PATH and CUDA_HOME, and run again")
        return False
    return itself or (record_of(folder) or {})["fingerprint"] == fingerprint(plan, lock)


def _is_usable(folder: Path) -> bool:
    """Tell whether the install has finished, in this place, and all its files are still there."""
    record, host = record_of(folder), host_suffix(folder.parents[1])
    if not record or not record["fingerprint"]:
        return False
    if place := toolkit_contents.built_elsewhere(folder, record):
        other = record.get("host")
        if host and other and other != host and not os.path.exists(place):  # they would take turns to replace it
            raise HostError(
                f"{folder} is shared with {other[1:]}, which installed it as {place}; mount the prefix at one path "
                f"on all hosts. If it has moved, apply on {other[1:]} first, or delete that folder"
            )
        return False
    return not toolkit_contents.lost(folder, names_only=bool(host))


def has_gcc(store: Store, name: str) -> bool:
    """Tell whether this gcc was installed whole and still compiles."""
    folder = folder_of(store, name)
    return _is_usable(folder) and compiler.works(folder / "tools/bin")


def require_working_gcc(folder: Path, plan: ToolkitPlan, files: Sequence[Path]) -> None:
    """Finish the folder of gcc, which holds nothing but conda's packages."""
    if not compiler.works(folder / "tools/bin"):
        raise HostError(f"conda-forge's gcc {plan['version']} does not compile here; install gcc and g++")


def user_files(plan: ToolkitPlan) -> list[UserFile]:
    """List the runfile, archive or installers of the user's that a toolkit is installed from."""
    files = plan.get("file")
    if not files or plan["source"] not in ("runfile", "archive", "installers"):
        return []
    return files if isinstance(files, list) else [files]


def fingerprint(plan: ToolkitPlan, lock: Lock | None) -> str:
    return digest([{key: plan.get(key) for key in ("source", "version", "home", "file")}, lock])


def install(store: Store, plan: ToolkitPlan, lock: Lock, supply: Delivery, fill: Filler) -> None:
    """Install the lock's conda packages, and have `fill` do the rest with the toolkit's archives or installers."""
    folder = folder_of(store, plan["name"])
    # All is fetched first, so that an earlier install is away for as short a time as can be.
    disk_space.require(store, lock, supply)
    supply.require(store.cache / "downloads")
    parts = micromamba.fetch_all(lock.get("redist", []), supply.sources("nvidia"), store.cache)
    if files := user_files(plan):
        parts = [obtain(file, store.cache / "downloads") for file in files]
    micromamba.fetch_all(micromamba.rows_of(lock.get("conda")), supply.sources("conda"), store.cache)
    record: ToolkitRecord = {
        "format": TOOLKIT_FORMAT,
        "source": plan["source"],
        "version": plan["version"],
        "fingerprint": None,
        "folder": str(folder),
        "host": store.suffix,
    }
    with _making_way(folder):
        write(folder / _RECORD, json.dumps(record))
        if conda := lock.get("conda"):
            micromamba.install(conda, supply.sources("conda"), folder / "tools", store.cache)
        if exported := fill(folder, plan, parts):
            record["exports"] = exported
        safe_paths.seal(folder)
        contents.record(folder)
        flush(folder)
        write(folder / _RECORD, json.dumps({**record, "fingerprint": fingerprint(plan, lock)}) + "\n")


@contextmanager
def _making_way(folder: Path) -> Iterator[None]:
    """Clear the folder for an install.

    Conda prefixes cannot be built beside and moved, so an earlier install steps aside, and returns on failure.
    """
    aside = folder.with_name(f".{folder.name}.earlier")
    if (record_of(folder) or {}).get("fingerprint"):
        shutil.rmtree(aside, ignore_errors=True)
        folder.rename(aside)
    shutil.rmtree(folder, ignore_errors=True)
    try:
        yield
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        if aside.exists():
            aside.rename(folder)
        raise
    shutil.rmtree(aside, ignore_errors=True)


def exports(store: Store, name: str | None) -> tuple[dict[str, str], list[str]]:
    """Return the variables and PATH folders for an environment that needs this toolkit when it runs."""
    if name is None:
        return {}, []
    record = record_of(folder_of(store, name)) or {}
    if not record.get("fingerprint"):
        raise HostError(f"{name} is not installed; use the role conda_env, which installs the toolkit first")
    variables, paths = record.get("exports") or cuda_exports(folder_of(store, name))
    return variables, paths


def cuda_exports(folder: Path) -> tuple[dict[str, str], list[str]]:
    variables = {"CUDA_HOME": f"{folder}/cuda", "CC": f"{folder}/tools/bin/gcc", "CXX": f"{folder}/tools/bin/g++"}
    return variables, [f"{folder}/tools/bin", f"{folder}/cuda/bin"]


def with_toolkit(folder: Path, *command: str | Path) -> list[str | Path]:
    return sourcing(folder / "activate", *command)
