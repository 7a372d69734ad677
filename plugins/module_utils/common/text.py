"""Small helpers for names and version strings."""

from __future__ import annotations

import re
from typing import Sequence


def some_of(names: Sequence[str], limit: int = 12, separator: str = ", ") -> str:
    """Join the first few names, and count the rest."""
    text = separator.join(names[:limit])
    return f"{text} and {len(names) - limit} more" if len(names) > limit else text


def numbers_in(version: str) -> tuple[int, ...]:
    """Return (6, 8, 0, 45) for 6.8.0-45-generic, which sorts as the version does."""
    return tuple(map(int, re.findall(r"\d+", version)))
