"""Small helpers for names and version strings."""

from __future__ import annotations

import re
from typing import Mapping, Sequence


def build_name(pins: Mapping[str, str]) -> str:
    """Name a plan's build, as in "torch 2.6.0+cu124". That of a stack without torch is just its variant."""
    return f"torch {pins['torch']}+{pins['variant']}" if "torch" in pins else pins["variant"]


def some_of(names: Sequence[str], limit: int = 12, separator: str = ", ") -> str:
    """Join the first few names, and count the rest."""
    text = separator.join(names[:limit])
    return f"{text} and {len(names) - limit} more" if len(names) > limit else text


def numbers_in(version: str) -> tuple[int, ...]:
    """Return (6, 8, 0, 45) for 6.8.0-45-generic, which sorts as the version does."""
    return tuple(map(int, re.findall(r"\d+", version)))
