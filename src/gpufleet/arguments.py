"""The command line's grammar."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import NoReturn

from ansible_collections.gpufleet.stack.plugins.plugin_utils.errors import InputError, unknown

COMMANDS = {
    "plan": "show what each host would get, and why; changes nothing",
    "apply": "probe, plan, install and verify",
    "verify": "run real work in the installed environments",
}
_EPILOG = """Arguments after -- go to ansible-playbook.
Exit codes: 0 done, 1 a host failed, 2 wrong usage or input, 3 refused."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    own = list(argv[: argv.index("--")] if "--" in argv else argv)
    if own and not own[0].startswith("-") and own[0] not in COMMANDS:
        raise unknown("command", own[0], COMMANDS)
    parser = _parser()
    options = parser.parse_args(own)
    if not options.command and not options.version:
        parser.error(f"name a command: {', '.join(COMMANDS)}")
    options.ansible = list(argv[len(own) + 1 :])
    return options


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="gpufleet", description="Give each GPU host a stack that works on it.", allow_abbrev=False)
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, epilog=_EPILOG, allow_abbrev=False)
        command.add_argument("--json", action="store_true", help="print the result as JSON")
        if name == "verify":
            command.add_argument("--stack", action="append", help="verify this environment alone; may be repeated")
            command.add_argument("--python", metavar="PATH", help="verify the torch of any interpreter on the host")
            command.add_argument("--require-gpu", action="store_true", help="fail where nothing can run on a GPU")
        else:
            command.add_argument("--stack", action="append", metavar="NAME[==VERSION]", help="replaces gpufleet_stacks")
            command.add_argument(
                "--pin", action="append", metavar="KEY=VALUE", help="such as torch=2.6.0 or variant=cu118"
            )
        _add_ansible_options(command)
        if name == "plan":
            _add_description_options(command)
    return parser


def _add_ansible_options(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("hosts, as in Ansible")
    group.add_argument(
        "-i", "--inventory", action="append", help="default: Ansible's configured one, or else this machine"
    )
    group.add_argument("-l", "--limit", metavar="PATTERN", help="only these hosts or groups")
    group.add_argument("-e", "--extra-vars", action="append", metavar="VARS", help="KEY=VALUE, JSON or @FILE")
    group.add_argument("-C", "--check", action="store_true", help="change nothing")
    group.add_argument("-K", "--ask-become-pass", action="store_true", help="ask for the privilege escalation password")


def _add_description_options(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("a described machine, with no SSH and no network")
    group.add_argument(
        "--gpu", action="append", metavar="NAME", help="a model, a compute capability or `none`; may be repeated"
    )
    group.add_argument(
        "--facts",
        action="extend",
        nargs="+",
        metavar="FILE",
        help="saved output of gpu_facts, nvidia-smi, lspci or collect_env; - for standard input",
    )
    group.add_argument(
        "--driver", metavar="VERSION", help="the driver, which stays; without one the plan recommends one"
    )
    group.add_argument("--os", help="such as ubuntu22.04, debian12, rocky9 or centos7")
    group.add_argument("--machine", help="x86_64 (the default) or aarch64")
    group.add_argument(
        "--source", action="append", help="where torch may come from: pypi, pytorch (the default is both)"
    )


def pins(options: argparse.Namespace) -> dict[str, str]:
    found: dict[str, str] = {}
    for pin in options.pin or ():
        key, equals, value = (part.strip() for part in pin.partition("="))
        if not (key and equals and value):
            raise InputError(f"--pin {pin!r} is not KEY=VALUE; write it like --pin torch=2.6.0")
        if found.setdefault(key, value) != value:
            raise InputError(f"{key} is pinned to both {found[key]} and {value}; keep one")
    return found
