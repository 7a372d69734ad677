"""Find the collection's files, and the controller's own folders by the XDG Base Directory Specification."""

import os
from pathlib import Path

COLLECTION = Path(__file__).parents[3]
PAYLOAD = Path(__file__).parents[1] / "payload"  # programs that are sent to hosts, and never imported here


def default_cache() -> Path:
    return _folder("XDG_CACHE_HOME", "~/.cache")


def default_locks() -> Path:
    """Return the lock folder for a run whose inventory has no folder."""
    return _folder("XDG_STATE_HOME", "~/.local/state")


def _folder(variable: str, fallback: str) -> Path:
    """Keep to a folder at the fallback until it is moved: up to release 0.4.0 the variable was not read."""
    earlier, base = Path(fallback, "gpufleet").expanduser(), os.environ.get(variable, "")
    if not os.path.isabs(base):  # the specification calls a relative path invalid
        return earlier
    named = Path(base, "gpufleet")
    return earlier if os.path.isdir(earlier) and not os.path.isdir(named) else named
