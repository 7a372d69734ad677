"""The bundle: a tar archive, then one block with the format and the SHA-256 of every byte before it.

downloads/, made/, wheels/    as in the controller's cache
locks/, hosts/                as in the lock folder
controller/                   gpufleet itself; unpacked by hand
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import tarfile
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from ...module_utils.common.files import read, write
from ...module_utils.common.formats import BUNDLE_FORMAT, format_problem
from ...module_utils.common.locking import file_lock
from ..common.errors import InputError

_BLOCK = 512
_MEMBER = re.compile(r"(downloads|made|wheels|locks|hosts)(/(?!\.\.?(/|$))[^/]+){1,2}")


def _seal(version: int, sha256: str) -> bytes:
    return f"gpufleet-bundle {version} sha256 {sha256}\n".encode().ljust(_BLOCK, b"\0")


def _hash(file: IO[bytes], size: int) -> hashlib._Hash:
    file.seek(0)
    digest = hashlib.sha256()
    while size > 0 and (block := file.read(min(size, 1 << 20))):
        digest.update(block)
        size -= len(block)
    return digest


def pack(path: Path, files: Mapping[str, Path]) -> str:
    """Write the bundle whole or not at all. Its SHA-256, as sha256sum gives it."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".gpufleet-") as folder:
        with Path(folder, "bundle").open("w+b") as file:
            with tarfile.open(fileobj=file, mode="w", dereference=True) as archive:
                for name, source in sorted(files.items()):
                    member, about = tarfile.TarInfo(name), source.stat()
                    member.size, member.mode = about.st_size, 0o755 if about.st_mode & 0o100 else 0o644
                    member.mtime = int(about.st_mtime)
                    with source.open("rb") as content:
                        archive.addfile(member, content)
            digest = _hash(file, file.tell())
            file.write(seal := _seal(BUNDLE_FORMAT, digest.hexdigest()))
            digest.update(seal)
        os.replace(file.name, path)
    return digest.hexdigest()


def check(path: Path, file: IO[bytes], expected: str | None = None) -> str:
    """Return the bundle's SHA-256, if no byte of it has changed."""
    size = os.fstat(file.fileno()).st_size - _BLOCK
    file.seek(max(size, 0))
    seal = file.read(_BLOCK)
    found = re.match(rb"gpufleet-bundle (\d{1,6}) ", seal)
    if not found:
        raise InputError(
            f"{path} is cut short, damaged or not a bundle; copy it again, or make one with `gpufleet bundle`"
        )
    if problem := format_problem({"format": int(found[1])}, BUNDLE_FORMAT):
        raise InputError(f"{path} {problem}")
    digest = _hash(file, size)
    if seal != _seal(BUNDLE_FORMAT, digest.hexdigest()):
        raise InputError(f"{path} has been altered since it was made, and nothing of it is used; copy it again")
    digest.update(seal)
    if expected is not None and expected.strip().lower() != digest.hexdigest():
        raise InputError(f"the SHA-256 of {path} is {digest.hexdigest()}, not {expected}; this is another bundle")
    return digest.hexdigest()


def opened(path: Path, cache: Path, expected: str | None = None) -> Path:
    """Return the folder that the checked bundle is unpacked in.

    A file that is as it was last time is not read again.
    """
    try:
        with path.open("rb") as file, file_lock(cache / "bundles/.lock"):
            about = os.fstat(file.fileno())
            stamp = f"{about.st_dev} {about.st_ino} {about.st_size} {about.st_ctime_ns} {expected}"
            folder = next((mark.parent for mark in cache.glob("bundles/*/.whole") if read(mark) == stamp), None)
            if folder is None:
                folder = cache / "bundles" / check(path, file, expected)
                if not (folder / ".whole").exists():
                    _unpack(path, file, folder)
                write(folder / ".whole", stamp)
            os.utime(folder)
            return folder
    except OSError as error:
        raise InputError(f"cannot open the bundle {path}: {error}; check its name, and the room in {cache}") from None


def _unpack(path: Path, file: IO[bytes], folder: Path) -> None:
    file.seek(0)
    try:
        with tarfile.open(fileobj=file, mode="r:") as archive:
            for member in (member for member in archive if not member.name.startswith("controller/")):
                content = archive.extractfile(member) if member.isfile() and _MEMBER.fullmatch(member.name) else None
                if content is None:
                    raise tarfile.TarError(f"it holds {member.name!r}")
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / member.name).open("wb") as target:
                    shutil.copyfileobj(content, target, 1 << 20)
    except tarfile.TarError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise InputError(f"{path} was not made by gpufleet ({error}); do not use it") from None
