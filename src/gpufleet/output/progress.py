"""Show each host's step while a playbook runs."""

import sys
import time
from typing import Self

from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.text import printable
from rich.console import Console
from rich.live import Live
from rich.table import Table

from .tables import ENDED, plain_text


class Progress:
    """On a terminal, a line for each host that is kept up to date; elsewhere a line for each step."""

    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._steps: dict[str, tuple[str, float]] = {}
        self._live = Live(console=self._console, get_renderable=self._render, transient=True, refresh_per_second=2)

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def update(self, host: str, step: str) -> None:
        if host in self._steps and self._steps[host][0] == step:
            return
        self._steps[host] = (step, time.monotonic())
        if not self._console.is_terminal:
            print(printable(f"{host}: {step}"), file=sys.stderr, flush=True)

    def warn(self, text: str) -> None:
        self._console.print(plain_text(text, "yellow"), soft_wrap=True)

    def _render(self) -> Table:
        grid = Table.grid(padding=(0, 2))
        for host, (step, since) in sorted(self._steps.items()):
            ended = step in ENDED
            elapsed = "" if ended else f"{time.monotonic() - since:.0f} s"
            grid.add_row(plain_text(host, "bold"), plain_text(step, "red" if ended else ""), elapsed)
        return grid
