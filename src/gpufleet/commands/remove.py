"""remove environments, and nothing that gpufleet did not make"""

import argparse

from . import _generations


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _generations.add_arguments(parser, "+")
    _generations.add_yes(parser)


def run(options: argparse.Namespace) -> int:
    return _generations.run(options, with_additions=options.yes)
