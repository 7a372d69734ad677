"""A log's bytes as pieces of UTF-8, whatever it was saved or compressed with."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from ..common.errors import InputError
from ..common.text_files import encoding_of

PIECE = 1 << 20
_COMPRESSED: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
_NOT_TEXT = (b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\x7fELF", b"\x89PNG", b"\xff\xd8\xff", b"%PDF", b"LPKSHHRH")
_CONTROLS = bytes([*range(1, 7), *range(16, 27), *range(28, 32)])  # those that no terminal program writes


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back; a pipe cannot seek."""

    def __init__(self, start: bytes, rest: BinaryIO) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def read(self, size: int = -1) -> bytes:
        return self._start.read(size) or self._rest.read(size)


def pieces(stream: BinaryIO) -> Iterator[bytes]:
    try:
        yield from _decoded(stream)
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        raise InputError(f"it is compressed and damaged ({error}); unpack what is left and pipe that in") from None


def _decoded(stream: BinaryIO) -> Iterator[bytes]:
    piece = stream.read(PIECE)
    if unpack := next((opener for magic, opener in _COMPRESSED.items() if piece.startswith(magic)), None):
        stream = unpack(_Rewound(piece, stream))
        piece = stream.read(PIECE)
    encoding = encoding_of(piece)
    decoder = codecs.getincrementaldecoder(encoding)("replace") if not encoding.startswith("utf-8") else None
    if not decoder and _is_binary(piece[: 1 << 16]):
        raise InputError("it is not text; give the log as plain text, or packed with gzip, bzip2 or xz")
    while piece:
        yield decoder.decode(piece).encode() if decoder else piece
        piece = stream.read(PIECE)


def _is_binary(start: bytes) -> bool:
    controls = len(start) - len(start.translate(None, _CONTROLS))
    return start.startswith(_NOT_TEXT) or controls > max(16, len(start) // 16)
