"""gpufleet-verl: verl's PPO trainer with the overrides planned for this host. Yours follow them, and win."""

from __future__ import annotations

import re
import sys
from typing import Sequence

from .host import PLAN, become


def command(overrides: Sequence[str]) -> list[str]:
    """Hydra's own flags go last, as it takes only one unbroken run of overrides."""
    given = [*PLAN["arguments"], *overrides]
    ordered = sorted(given, key=lambda word: not re.match(r"~|[^-].*=", word))
    return [sys.executable, "-m", "verl.trainer.main_ppo", *ordered]


if __name__ == "__main__":
    become(command(sys.argv[1:]))
