"""Errors that users see. Each is one line that names the cause and the way out."""

from collections.abc import Iterable
from difflib import SequenceMatcher


class InputError(Exception):
    """The user's input is wrong or unreadable."""


class LockError(Exception):
    """A lock could not be made or read."""


class NoSolutionError(LockError):
    """The sources answered, and the requirements conflict."""


class NotBundledError(LockError):
    """A lock is needed that the bundle does not hold."""


def unknown(what: str, name: object, valid: Iterable[str]) -> InputError:
    """Return the error for a misspelt name, with the nearest valid one."""
    choices = {choice.lower(): choice for choice in valid}
    if not choices:
        return InputError(f"unknown {what} {name!r}; there is none to choose from")
    typed = str(name).lower()
    nearest = max(choices, key=lambda key: (SequenceMatcher(None, typed, key).ratio(), key[:3] == typed[:3]))
    listing = f" (valid: {', '.join(choices.values())})" if 1 < len(choices) <= 14 else ""
    return InputError(f"unknown {what} {name!r}; did you mean {choices[nearest]!r}?{listing}")
