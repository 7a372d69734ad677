"""Install the conda packages of a lock into a new prefix."""

from __future__ import annotations

import re
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Mapping, Sequence

from . import trust, unpacked
from .ambient import isolated_environment
from .download import fetch
from .system import held, must, put_in_place, read, write

CREATE = ("create", "--yes", "--no-rc", "--no-env", "--offline")


def rows_of(conda: Mapping[str, Any] | None) -> list[Mapping[str, Any]]:
    return [conda["installer"], *conda["packages"]] if conda else []


def stem(row: Mapping[str, Any]) -> str:
    """NAME-VERSION-BUILD."""
    return re.sub(r"^.*/|\.(conda|tar\.bz2)$", "", row["file"])


def fetch_all(rows: Sequence[Mapping[str, Any]], mirrors: Sequence[str], cache: Path) -> list[Path]:
    def one(row: Mapping[str, Any]) -> Path:
        return fetch([f"{mirror}/{row['file']}" for mirror in mirrors], row["sha256"], cache / "downloads")

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(one, rows))


def installer_of(package: Path) -> Path:
    """The program micromamba, unpacked once beside its package."""
    program = package.with_name(".unpacked") / "micromamba"
    size = program.with_name("size")  # tells a whole program from what a power cut or a purge has left of it
    with held(package.with_name(".lock")):
        if not program.exists() or read(size) != str(program.stat().st_size):
            program.parent.mkdir(exist_ok=True)
            with tarfile.open(package, "r|*") as archive:
                members = (archive.extractfile(member) for member in archive if member.name == "bin/micromamba")
                staged = program.with_name("new")
                staged.write_bytes(next((file.read() for file in members if file), b""))
            staged.chmod(0o755)
            put_in_place(staged, program)
            write(size, str(program.stat().st_size))
    return program


def install(conda: Mapping[str, Any], mirrors: Sequence[str], prefix: Path, cache: Path) -> None:
    """micromamba does not check the hashes of an explicit list, so it is given files that are checked already."""
    installer, *files = fetch_all(rows_of(conda), mirrors, cache)
    with unpacked.for_conda(cache) as root, tempfile.TemporaryDirectory(dir=cache) as folder:
        if trust.is_root():  # micromamba makes what it unpacks writable for the group
            root.chmod(0o700)
        micromamba, listing = installer_of(installer), Path(folder, "explicit.txt")
        write(listing, "@EXPLICIT\n" + "".join(f"file://{file}\n" for file in files))
        command: list[str | Path] = [micromamba, *CREATE, "--root-prefix", root, "--prefix", prefix, "--file", listing]
        environment = {**isolated_environment(), "HOME": folder}  # it registers prefixes in ~/.conda
        must("install the conda packages", command, environment)
