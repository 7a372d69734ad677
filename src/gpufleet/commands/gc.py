"""remove the generations that are not live, previous or in use"""

import argparse

from . import _generations


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _generations.add_arguments(parser)
    _generations.add_yes(parser)


def run(options: argparse.Namespace) -> int:
    return _generations.run(options, with_additions=options.yes)
