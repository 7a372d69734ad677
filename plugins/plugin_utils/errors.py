"""Errors that users see. Each is one line that names the cause and the way out."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """The user's input is wrong or unreadable."""


class LockError(Exception):
    """A lock could not be made or read."""


def unknown(what: str, name: object, valid: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest valid one."""
    choices = {choice.lower(): choice for choice in valid}
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1, cutoff=0)
    if not nearest:
        return InputError(f"unknown {what} {name!r}; there is none to choose from")
    listing = f" (valid: {', '.join(choices.values())})" if 1 < len(choices) <= 14 else ""
    return InputError(f"unknown {what} {name!r}; did you mean {choices[nearest[0]]!r}?{listing}")
