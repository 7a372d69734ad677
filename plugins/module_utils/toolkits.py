"""CUDA toolkits and cuDNN releases, side by side in PREFIX/toolkits. None of them is on any path until activated.

cuda-X.Y/cuda      CUDA_HOME: the toolkit itself, or a link to one elsewhere on the host
cuda-X.Y/tools     a host compiler that this nvcc accepts, git and ninja
cudnn-V-cudaX      include and lib
gcc-N/tools        the compiler of torch.compile and Triton, where the host has none that will do
cann-V             Huawei's CANN, or only the record of one elsewhere on the host
"""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from shlex import quote
from typing import Any, Iterator, Mapping

from . import archives, cann, compiler, conda_prefix, env_contents, room, toolkit_contents, trust
from .activation import sourcing
from .ambient import isolated_environment
from .download import obtain
from .env_store import Store, host_suffix
from .formats import TOOLKIT_FORMAT, digest, format_problem
from .supply import Supply
from .system import HostError, flush, must, read, write

SYSTEM_LINK = Path("/usr/local/cuda")
_RECORD = "gpufleet.json"


def folder_of(store: Store, name: str) -> Path:
    return store.root / "toolkits" / store.link(name).name


def record_of(folder: Path) -> dict[str, Any] | None:
    """Its `fingerprint` is null until the install has finished."""
    if not folder.exists():
        return None
    if _was_cut_short(folder):
        return {"format": TOOLKIT_FORMAT, "source": None, "version": None, "fingerprint": None}
    try:
        record: dict[str, Any] = json.loads(read(folder / _RECORD))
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


def is_current(folder: Path, plan: Mapping[str, Any], lock: Mapping[str, Any]) -> bool:
    """Tell whether this very toolkit is installed, and has been neither moved nor purged."""
    # The probe also finds a toolkit of ours that is on PATH, which must not become a link to itself.
    itself = bool(plan.get("home")) and folder.resolve() in Path(plan["home"]).resolve().parents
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


def fingerprint(plan: Mapping[str, Any], lock: Mapping[str, Any] | None) -> str:
    return digest([{key: plan.get(key) for key in ("source", "version", "home", "file")}, lock])


def install(store: Store, plan: Mapping[str, Any], lock: Mapping[str, Any], supply: Supply) -> None:
    folder = folder_of(store, plan["name"])
    # All is fetched first, so that an earlier install is away for as short a time as can be.
    room.require(store, lock, supply)
    supply.require(store.cache / "downloads")
    parts = conda_prefix.fetch_all(lock.get("redist", []), supply.sources("nvidia"), store.cache)
    if plan["source"] in ("runfile", "archive"):
        parts = [obtain(plan["file"], store.cache / "downloads")]
    elif plan["source"] == "installers":
        parts = [obtain(file, store.cache / "downloads") for file in plan["file"]]
    conda_prefix.fetch_all(conda_prefix.rows_of(lock.get("conda")), supply.sources("conda"), store.cache)
    record: dict[str, Any] = {
        "format": TOOLKIT_FORMAT,
        "source": plan["source"],
        "version": plan["version"],
        "fingerprint": None,
        "folder": str(folder),
        "host": store.suffix,
    }
    with _making_way(folder):
        write(folder / _RECORD, json.dumps(record))
        if lock.get("conda"):
            conda_prefix.install(lock["conda"], supply.sources("conda"), folder / "tools", store.cache)
        if plan["name"].startswith("cudnn"):
            _install_cudnn(folder, plan, parts)
        elif plan["name"].startswith("cann"):
            record["exports"] = cann.exports(Path(plan["home"]) if plan["home"] else cann.install(folder, parts))
        elif plan["name"].startswith("gcc"):
            if not compiler.works(folder / "tools/bin"):
                raise HostError(f"conda-forge's gcc {plan['version']} does not compile here; install gcc and g++")
        else:
            _install_toolkit(folder, plan, parts)
        trust.seal(folder)
        env_contents.record(folder)
        flush(folder)
        write(folder / _RECORD, json.dumps({**record, "fingerprint": fingerprint(plan, lock)}) + "\n")


@contextmanager
def _making_way(folder: Path) -> Iterator[None]:
    """Conda prefixes cannot be built beside and moved, so an earlier install steps aside, and returns on failure."""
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
    """The variables and PATH folders for an environment that needs this toolkit when it runs."""
    if name is None:
        return {}, []
    record = record_of(folder_of(store, name)) or {}
    if not record.get("fingerprint"):
        raise HostError(
            f"{name} is not installed; run the role {'ascend_cann' if 'cann' in name else 'cuda_toolkit'} first"
        )
    variables, paths = record.get("exports") or cuda_exports(folder_of(store, name))
    return variables, paths


def cuda_exports(folder: Path) -> tuple[dict[str, str], list[str]]:
    variables = {"CUDA_HOME": f"{folder}/cuda", "CC": f"{folder}/tools/bin/gcc", "CXX": f"{folder}/tools/bin/g++"}
    return variables, [f"{folder}/tools/bin", f"{folder}/cuda/bin"]


def with_toolkit(folder: Path, *command: str | Path) -> list[str | Path]:
    return sourcing(folder / "activate", *command)


@contextmanager
def system_link_kept() -> Iterator[None]:
    """NVIDIA's packages and runfiles point /usr/local/cuda at themselves. Put back what it meant before."""
    there, before = os.path.lexists(SYSTEM_LINK), SYSTEM_LINK.resolve()
    try:
        yield
    finally:
        if SYSTEM_LINK.is_symlink() and (not there or SYSTEM_LINK.resolve() != before):
            SYSTEM_LINK.unlink()
            if there:
                SYSTEM_LINK.symlink_to(before)


def _install_toolkit(folder: Path, plan: Mapping[str, Any], parts: list[Path]) -> None:
    home, tools = folder / "cuda", folder / "tools"
    if plan["home"]:
        trust.require(Path(plan["home"]))
        home.symlink_to(plan["home"])
    elif plan["source"] == "conda-forge":
        home.mkdir()
        target = next(tools.glob("targets/*-linux"))
        for name, real in {"bin": tools / "bin", "include": target / "include", "lib64": target / "lib"}.items():
            (home / name).symlink_to(real)
    elif plan["source"] == "redist":
        for part in parts:
            archives.unpack(part, home)
        (home / "lib64").symlink_to("lib")  # nvcc looks there
    else:
        with tempfile.TemporaryDirectory(dir=folder) as scratch, system_link_kept():
            # --toolkit leaves out the driver. --override skips its check of the system's compiler.
            options = ["--silent", "--toolkit", "--override", f"--tmpdir={scratch}", f"--installpath={home}"]
            must(
                "run NVIDIA's installer",
                ["sh", parts[0], *options],
                {**os.environ, "PATH": f"{tools}/bin:{os.defpath}"},
            )
    variables, paths = cuda_exports(folder)
    lines = [f"export {name}={quote(value)}" for name, value in variables.items()]
    lines.append(f'export PATH={quote(":".join(paths))}:"$PATH"')
    _write_activate(folder, lines)
    _prove(folder, plan["version"])


def _prove(folder: Path, version: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch, "kernel.cu"), "__global__ void fill(int *out) { *out = 1; }\nint main() { return 0; }\n")
        said = must("run nvcc", with_toolkit(folder, "nvcc", "--version"))
        if f"release {version}," not in said:
            raise HostError(
                f"this is not CUDA {version}: nvcc says {said.strip().splitlines()[-2:]}; name the right file"
            )
        must(
            f"compile a kernel with CUDA {version}",
            with_toolkit(folder, "nvcc", "kernel.cu"),
            isolated_environment(),
            scratch,
        )


def _install_cudnn(folder: Path, plan: Mapping[str, Any], parts: list[Path]) -> None:
    archives.unpack(parts[0], folder)
    if not (folder / "lib").exists():  # before 8.3
        (folder / "lib").symlink_to("lib64")
    header = read(folder / "include/cudnn_version.h") or read(folder / "include/cudnn.h")
    found = ".".join(re.findall(r"#define CUDNN_(?:MAJOR|MINOR|PATCHLEVEL) (\d+)", header))
    if found != plan["version"]:
        raise HostError(
            f"{parts[0].name} holds cuDNN {found or 'of no version'}, not {plan['version']}; check cudnn_version"
        )
    # For building only. LD_LIBRARY_PATH would put this release ahead of the one that torch brings.
    paths = {"CPATH": "include", "LIBRARY_PATH": "lib", "LD_RUN_PATH": "lib"}
    lines = [f'export {name}={quote(str(folder / part))}"${{{name}:+:${name}}}"' for name, part in paths.items()]
    _write_activate(folder, [f"export CUDNN_HOME={quote(str(folder))}", *lines])


def _write_activate(folder: Path, lines: list[str]) -> None:
    write(folder / "activate", "# Written by gpufleet. Source it to compile.\n" + "\n".join(lines) + "\n")
