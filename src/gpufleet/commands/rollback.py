"""return an environment to its previous generation, with no network"""

import argparse

from . import _generations


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _generations.add_arguments(parser, default="the only one")
    parser.add_argument("--to", type=int, metavar="N", help="another generation, as `history` numbers them")


def run(options: argparse.Namespace) -> int:
    return _generations.run(options, **({} if options.to is None else {"to": options.to}))
