"""What a shared library needs, and whether it holds PTX, read without loading it."""

from __future__ import annotations

import mmap
import struct
from pathlib import Path

from . import fatbin

_SECTION = struct.Struct("<4xI16xQQI")  # type, file offset, size, linked section
_DYNAMIC, _NEEDED = 6, 1


def needed(path: Path) -> list[str]:
    """List the libraries that a file links to. The list is empty unless it is a whole 64-bit ELF file."""
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if data[:5] != b"\x7fELF\x02":
                return []
            table, stride, count = struct.unpack_from("<Q10xHH", data, 0x28)
            sections = [_SECTION.unpack_from(data, table + index * stride) for index in range(count)]
            places = [
                sections[link][1] + value
                for kind, start, size, link in sections
                if kind == _DYNAMIC
                for tag, value in struct.iter_unpack("<qQ", data[start : start + size])
                if tag == _NEEDED
            ]
            return [data[place : place + 256].partition(b"\0")[0].decode(errors="replace") for place in places]
    except (OSError, ValueError, IndexError, OverflowError, struct.error):
        return []


def gpu_code(path: Path) -> list[str]:
    """List a library's GPU code as torch does: sm_80 for machine code, and compute_80 for PTX."""
    try:
        machine_code, ptx = (fatbin.architectures(str(path), kind) for kind in (fatbin.MACHINE_CODE, fatbin.PTX))
    except (OSError, ValueError):
        return []
    return [*(f"sm_{sm}" for sm in machine_code), *(f"compute_{sm}" for sm in ptx)]
