"""list each environment's generations, their sizes and users, and what differs between them"""

import argparse

from . import _generations


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _generations.add_arguments(parser)


def run(options: argparse.Namespace) -> int:
    return _generations.run(options)
