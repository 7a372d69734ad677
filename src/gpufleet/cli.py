"""The entry point: find the command, run it, and turn errors into exit codes."""

import argparse
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import NoReturn

from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError, LockError, unknown

from . import commands
from .output.results import DONE, FAILED, INTERRUPTED, USAGE

COMMANDS = [module.name for module in pkgutil.iter_modules(commands.__path__) if not module.name.startswith("_")]
_EXIT_CODES = "Exit codes: 0 done, 1 a host failed or something was found, 2 wrong usage or input, 3 refused."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def main(argv: Sequence[str] | None = None) -> int:
    try:
        code = _run(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
        return code
    except (InputError, LockError, HostError) as error:
        print(f"gpufleet: {error}", file=sys.stderr)
        return USAGE if isinstance(error, InputError) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as with `| head`; Python would complain again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED


def _run(argv: Sequence[str]) -> int:
    own = list(argv[: argv.index("--")] if "--" in argv else argv)
    named = own[0] if own and not own[0].startswith("-") else None
    if named is not None and named not in COMMANDS:
        raise unknown("command", named, COMMANDS)
    grammar = parser([named] if named else COMMANDS)  # each command imports only what it needs
    options = grammar.parse_args(own)
    options.rest = list(argv[len(own) + 1 :])
    if options.version:
        from importlib.metadata import version

        print(f"gpufleet {version('gpufleet')}")
        return DONE
    if not options.command:
        grammar.error(f"name a command: {', '.join(COMMANDS)}")
    code: int = options.run(options)
    return code


def parser(names: Sequence[str]) -> argparse.ArgumentParser:
    top = _Parser(prog="gpufleet", description="Give each GPU host a stack that works on it.", allow_abbrev=False)
    top.add_argument("--version", action="store_true", help="print the version")
    choices = top.add_subparsers(dest="command", metavar="COMMAND")
    for name in names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        summary = module.__doc__
        command = choices.add_parser(name, help=summary, description=summary, epilog=_EXIT_CODES, allow_abbrev=False)
        command.set_defaults(run=module.run)
        module.add_arguments(command)
    return top
