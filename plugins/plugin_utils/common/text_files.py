"""Read the small text files that users write, however their editor saved them."""

from __future__ import annotations

import codecs
from pathlib import Path

from .errors import InputError

_SIZE_LIMIT = 1 << 20


def read_text(path: Path, what: str, errors: str = "strict") -> str:
    """Return a file's text with Unix line ends. `errors` is as for `bytes.decode`."""
    try:
        with path.open("rb") as file:
            data = file.read(_SIZE_LIMIT + 1)
        if len(data) > _SIZE_LIMIT:
            raise InputError(f"the {what} {path} is over 1 MiB; check that it is the right file")
        is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig", errors)
    except OSError as error:
        raise InputError(
            f"cannot read the {what} {path}: {error.strerror}; a relative path starts beside the file that names it"
        ) from None
    except UnicodeError:
        raise InputError(f"the {what} {path} is not UTF-8 text; save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
