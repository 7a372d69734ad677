"""Notice a gpufleet_ variable that nothing reads."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache

from .catalogue import COLLECTION
from .errors import unknown


@cache
def known() -> list[str]:
    """Those that a role declares or a playbook reads."""
    paths = (*COLLECTION.glob("roles/*/meta/*.yml"), *COLLECTION.glob("playbooks/**/*.yml"))
    return sorted({name for path in paths for name in re.findall(r"\bgpufleet_[a-z\d_]+", path.read_text("utf-8"))})


def misspelt(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        if re.match(r"(?i)gpu_?fleet_", name) and name not in known():
            yield f"{unknown('variable', name, known())} It has no effect."
