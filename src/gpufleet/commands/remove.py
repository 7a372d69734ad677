"""remove environments, and nothing that gpufleet did not make"""

from __future__ import annotations

import argparse

from .. import generations


def add_arguments(parser: argparse.ArgumentParser) -> None:
    generations.add_arguments(parser, "+")
    generations.add_yes(parser)


def run(options: argparse.Namespace) -> int:
    return generations.run(options, with_additions=options.yes)
