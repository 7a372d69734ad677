"""Read the fingerprints of OpenPGP keys. A bare host has no gpg to ask."""

from __future__ import annotations

import base64
import hashlib
import re

_PUBLIC_KEY = 6  # the OpenPGP packet tag


def dearmoured(armoured: str) -> bytes:
    blocks = re.findall(r"-----BEGIN PGP [^\n]*\n(.*?)-----END", armoured, re.DOTALL)
    lines = [[line for line in block.split("\n") if ":" not in line and not line.startswith("=")] for block in blocks]
    return b"".join(base64.b64decode("".join(block)) for block in lines)


def fingerprints(armoured: str) -> list[str]:
    """List the fingerprints of the primary keys in an OpenPGP file (RFC 4880). A bare host has no gpg to ask."""
    data, found = dearmoured(armoured), []
    while data:
        if data[0] & 0x40:
            tag, first = data[0] & 0x3F, data[1]
            if first < 192:
                start, size = 2, first
            elif first < 224:
                start, size = 3, ((first - 192) << 8) + data[2] + 192
            else:
                start, size = 6, int.from_bytes(data[2:6], "big")
        else:
            tag, start = (data[0] >> 2) & 0x0F, 1 + (1 << (data[0] & 3))
            size = int.from_bytes(data[1:start], "big")
        if tag == _PUBLIC_KEY:
            found.append(
                hashlib.sha1(b"\x99" + size.to_bytes(2, "big") + data[start : start + size]).hexdigest().upper()
            )
        data = data[start + size :]
    return found
