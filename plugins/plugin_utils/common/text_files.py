"""Read the small text files that users write, however their editor saved them."""

import json
from pathlib import Path

from .errors import InputError

_SIZE_LIMIT = 1 << 20


def encoding_of(start: bytes) -> str:
    """Name the codec of a file from its first bytes. A rotated log's run of zero bytes is not taken for UTF-32."""
    return json.detect_encoding(start[:4].replace(b"\0\0", b"  "))


def read_text(path: Path, what: str, errors: str = "strict") -> str:
    """Return a file's text with Unix line ends. `errors` is as for `bytes.decode`."""
    try:
        with path.open("rb") as file:
            data = file.read(_SIZE_LIMIT + 1)
        if len(data) > _SIZE_LIMIT:
            raise InputError(f"the {what} {path} is over 1 MiB; check that it is the right file")
        text = data.decode(encoding_of(data), errors)
    except OSError as error:
        raise InputError(
            f"cannot read the {what} {path}: {error.strerror}; a relative path starts beside the file that names it"
        ) from None
    except UnicodeError:
        raise InputError(f"the {what} {path} is not UTF-8 text; save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
