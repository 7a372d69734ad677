"""Read which GPU architectures a binary holds code for, without a GPU or a toolkit.

Builds and checks also run this file inside environments, so it imports nothing of gpufleet and keeps to Python 3.7.
"""

from __future__ import annotations

import mmap
import struct
from collections import Counter
from pathlib import Path
from typing import Iterator, Sequence

# Some releases up to 1.13 keep their kernels in the second library.
TORCH_BINARIES = "torch/lib/libtorch_cuda.so torch/lib/libtorch_cuda_cu.so"
_CONTAINER = struct.Struct("<IHHQ")  # magic, version, header size, size of the entries
_ENTRY = struct.Struct("<HHIQ12xI")  # kind, version, header size, payload size, architecture
_SECTION = struct.Struct("<I20xQQ")  # name offset, file offset, size
_MAGIC = struct.pack("<I", 0xBA55ED50)
PTX, MACHINE_CODE = 1, 2


def runs_on(sm: int, capability: str) -> bool:
    """Tell whether code for one architecture runs on a GPU.

    Machine code for X.y runs on X.z when z >= y, and never on another major.
    """
    major, minor = (int(part) for part in capability.split("."))
    return sm // 10 == major and sm % 10 <= minor


def architectures(path: str, kind: int = MACHINE_CODE) -> list[int]:
    """Return the architectures that a library is compiled for, such as 60 for sm_60.

    A library often has a few kernels for one more architecture (FP8 for sm_89, say). They do not
    make it usable there, so an architecture must cover a fifth of the source files. A majority
    would be too much: in torch before 1.13 two thirds belong to statically linked CUDA libraries.
    PTX counts only when asked for, since a driver can compile it only if it is as new as the toolkit.

    Raises ValueError when the file is not a whole 64-bit ELF file.
    """
    with open(path, "rb") as file:
        if file.read(5) != b"\x7fELF\x02":
            raise ValueError(f"{path} is not a 64-bit ELF file")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            try:
                units = [unit for unit in _units(data, *_fatbin_section(data), kind) if unit or kind == PTX]
            except struct.error:
                raise ValueError(f"{path} is cut short or damaged") from None
    counts = Counter(sm for unit in units for sm in unit)
    return sorted(sm for sm, count in counts.items() if 5 * count > len(units))


def libraries(folder: Path) -> list[Path]:
    """List the shared libraries below a folder."""
    return [path for path in sorted(folder.rglob("*.so*")) if is_library(path)]


def is_library(path: Path) -> bool:
    if ".so" not in path.suffixes or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(5) == b"\x7fELF\x02"


def _fatbin_section(data: mmap.mmap) -> tuple[int, int]:
    table, stride, count, names_index = struct.unpack_from("<Q10xHHH", data, 0x28)
    names = _SECTION.unpack_from(data, table + names_index * stride)[1]
    for index in range(count):
        name, start, size = _SECTION.unpack_from(data, table + index * stride)
        if data[names + name : names + name + 11] == b".nv_fatbin\0":
            return start, start + size
    return 0, 0


def _units(data: mmap.mmap, position: int, end: int, wanted: int) -> Iterator[set[int]]:
    """Yield, for each compiled source file, the architectures of its code of one kind."""
    while position < end:
        position = data.find(_MAGIC, position, end)
        if position < 0:
            return
        _, _, header, size = _CONTAINER.unpack_from(data, position)
        entry = position + max(header, _CONTAINER.size)
        position = entry + size
        found = set()
        while entry < position:
            kind, _, header, size, sm = _ENTRY.unpack_from(data, entry)
            if kind == wanted:
                found.add(sm)
            entry += max(header + size, _ENTRY.size)
        yield found


def binaries(site: Path, patterns: str, capabilities: Sequence[str]) -> dict[str, object]:
    """Tell whether each matching library with GPU code has some for every capability. It needs no GPU."""
    paths = [path for pattern in patterns.split() for path in sorted(site.glob(pattern))]
    try:
        every = {path.name: architectures(str(path)) for path in paths}
    except (OSError, ValueError) as error:
        return _verdict(False, str(error))
    held = {name: found for name, found in every.items() if found}
    if not held:
        return _verdict(False, f"no GPU code in {patterns.split()[0]}; this is a CPU build or a damaged one")
    listings = {name: f"{name} holds {' '.join(f'sm_{sm}' for sm in found)}" for name, found in held.items()}
    for name, found in held.items():
        lacking = [cc for cc in capabilities if not any(runs_on(sm, cc) for sm in found)]
        if lacking:
            return _verdict(False, f"{listings[name]}, none of which runs on {' or '.join(lacking)}")
    return _verdict(True, f"{'; '.join(listings.values())}, with code that runs on {' and '.join(capabilities)}")


def _verdict(ok: bool, detail: str) -> dict[str, object]:
    return {"name": "binaries", "ok": ok, "detail": detail}
