"""Read what a wheel holds for GPUs. The answer is true of every host, and is kept by the wheel's hash."""

import io
import json
import mmap
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import TypedDict, cast

from ....module_utils.binaries import elf, fatbin
from ....module_utils.common.errors import HostError
from ....module_utils.common.files import read_json, write
from ....module_utils.common.locking import file_lock
from ....module_utils.common.schema import LockedFile
from ....module_utils.fetch import download
from ...catalogue import loader
from ...common.errors import LockError
from .remote_zip import NoRangesError, RemoteFile

FORMAT = 1
_SMALL = 1 << 20  # a wheel below this is fetched in one request
_READERS = 6
_LIBRARY = re.compile(r".*\.so(\.\d+)*")
_OF_CUDA_OR_TORCH = re.compile(r"lib(cu(?!rl|ps)|nv|npp|nccl|torch|c10)")
_OPENED = re.compile(rb"lib(?:cublas|cudnn|cudnn_ops_infer)\.so\.\d+")
_BUILD_RECORD = re.compile(r"[^/]+/(cpp_lib\.json|_?version\.py|_?build_info\.\w+)")
_BUILT_WITH = re.compile(rb"""(?i)torch(?:_version)?["']?\s*[:=]\s*["'](\d+\.\d+)""")


class Library(TypedDict):
    path: str
    size: int
    machine_code: list[int]
    ptx: list[int]
    needs: list[str]  # the libraries of CUDA and torch that it links to
    opens: list[str]  # those of CUDA that it names otherwise, to load them when it runs


class Contents(TypedDict):
    format: int
    files: dict[str, int]  # the checksum of each library and top package
    libraries: list[Library]  # those that have to do with GPUs
    torch: str | None  # the series that it says it was built with


def is_runtime(name: str) -> bool:
    return any(re.fullmatch(pattern, name) for pattern in loader.packages()["runtimes"])


@dataclass(frozen=True)
class WheelReader:
    cache: Path

    def read_all(
        self, rows: Sequence[LockedFile], locate: Callable[[Sequence[LockedFile]], Mapping[str, str]]
    ) -> dict[str, Contents]:
        """Return each wheel's contents by name. `locate` gives the URLs, by hash, of those that must be read."""
        wheels = [row for row in rows if row["file"].endswith(".whl")]
        known = {row["name"]: found for row in wheels if (found := self._kept(row))}
        if unread := [row for row in wheels if row["name"] not in known]:
            urls = locate(unread)
            unread.sort(key=lambda row: row.get("size") or 0, reverse=True)
            with ThreadPoolExecutor(_READERS) as pool:
                found_now = pool.map(lambda row: self.read(row, urls.get(row["sha256"], "")), unread)
                known |= {row["name"]: contents for row, contents in zip(unread, found_now, strict=True)}
        return known

    def read(self, row: LockedFile, url: str) -> Contents:
        with file_lock(self.cache / "verdicts" / "locks" / row["sha256"]):
            if found := self._kept(row):
                return found
            try:
                found = self._by_range(row, url) or self._whole(row, url)
            except (HostError, zipfile.BadZipFile, zlib.error) as error:
                raise LockError(f"cannot read {row['file']}: {error}") from None
            write(self._path(row), json.dumps(found))
            return found

    def _path(self, row: LockedFile) -> Path:
        return self.cache / "verdicts" / f"{row['sha256']}.json"

    def _kept(self, row: LockedFile) -> Contents | None:
        found = read_json(self._path(row))
        return cast(Contents, found) if found.get("format") == FORMAT else None

    def _by_range(self, row: LockedFile, url: str) -> Contents | None:
        """Read only the list of contents and the libraries. If those are most of it, it is better had in the cache."""
        is_small = (row.get("size") or _SMALL) < _SMALL
        if is_small or not url.startswith("http") or download.find(row["sha256"], self.cache / "downloads"):
            return None
        with suppress(NoRangesError, OSError, HTTPException), RemoteFile(url) as remote:
            wheel = zipfile.ZipFile(io.BufferedReader(remote))
            if 2 * sum(member.compress_size for member in _to_read(wheel, row)) < remote.size:
                return self._contents(wheel, row)
        return None

    def _whole(self, row: LockedFile, url: str) -> Contents:
        with zipfile.ZipFile(download.fetch([url] if url else [], row["sha256"], self.cache / "downloads")) as wheel:
            return self._contents(wheel, row)

    def _contents(self, wheel: zipfile.ZipFile, row: LockedFile) -> Contents:
        libraries = []
        with tempfile.TemporaryDirectory(dir=self.cache / "verdicts") as folder:
            for member in _to_read(wheel, row):
                with wheel.open(member) as source, (path := Path(folder, "library")).open("wb") as target:
                    shutil.copyfileobj(source, target, 1 << 20)
                if library := _library(path, member.filename):
                    libraries.append(library)
        records = [name for name in wheel.namelist() if libraries and _BUILD_RECORD.fullmatch(name)]
        stated = _BUILT_WITH.search(b" ".join(map(wheel.read, records)))
        listed = (each for each in wheel.infolist() if _LIBRARY.fullmatch(each.filename) or _is_top_package(each))
        return {
            "format": FORMAT,
            "files": {member.filename: member.CRC for member in listed},
            "libraries": libraries,
            "torch": stated[1].decode() if stated else None,
        }


def _to_read(wheel: zipfile.ZipFile, row: LockedFile) -> list[zipfile.ZipInfo]:
    return [] if is_runtime(row["name"]) else [each for each in wheel.infolist() if _LIBRARY.fullmatch(each.filename)]


def _is_top_package(member: zipfile.ZipInfo) -> bool:
    """Tell whether a file starts a top package. A short one only joins a namespace that several share."""
    folder, _, name = member.filename.partition("/")
    return name == "__init__.py" and member.file_size > 1000 and folder not in ("test", "tests", "examples")


def _library(path: Path, name: str) -> Library | None:
    try:
        machine_code, ptx = (fatbin.architectures(str(path), kind) for kind in (fatbin.MACHINE_CODE, fatbin.PTX))
    except ValueError:  # it only has the name of a library
        return None
    needs, opens = [each for each in elf.needed(path) if _OF_CUDA_OR_TORCH.match(each)], []
    if machine_code or ptx:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            opens = sorted({each.decode() for each in _OPENED.findall(data)} - set(needs))
    elif not needs:
        return None
    size = path.stat().st_size
    return {"path": name, "size": size, "machine_code": machine_code, "ptx": ptx, "needs": needs, "opens": opens}
