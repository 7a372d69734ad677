"""The entry point: run a command, print its result, and choose the exit code."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Sequence
from typing import Any

from ansible_collections.gpufleet.stack.plugins.plugin_utils import plan_text
from ansible_collections.gpufleet.stack.plugins.plugin_utils.errors import InputError

from . import arguments, described

JSON_FORMAT = 1
DONE, FAILED, USAGE, REFUSED, INTERRUPTED = 0, 1, 2, 3, 130
# The first status that any host has decides.
_EXIT_CODES = {
    "interrupted": INTERRUPTED,
    "invalid": USAGE,
    "failed": FAILED,
    "unreachable": FAILED,
    "refused": REFUSED,
}


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(arguments.parse(sys.argv[1:] if argv is None else argv))
    except InputError as error:
        print(f"gpufleet: {error}", file=sys.stderr)
        return USAGE
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as with `| head`; Python would complain again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED


def _run(options: argparse.Namespace) -> int:
    if options.version:
        from importlib.metadata import version

        print(f"gpufleet {version('gpufleet')}")
        return DONE
    offline = described.is_asked_for(options)
    if offline:
        hosts = described.plan(options)
    else:
        from . import fleet  # ansible-runner is slow to import, and a described host does without it

        hosts = fleet.run(options)
    if options.json:
        print(json.dumps({"format": JSON_FORMAT, "hosts": hosts}, indent=2))
    else:
        _print(hosts, options, table=not offline or len(hosts) > 1)
    sys.stdout.flush()
    statuses = {host["status"] for host in hosts}
    return next((code for status, code in _EXIT_CODES.items() if status in statuses), DONE)


def _print(hosts: list[dict[str, Any]], options: argparse.Namespace, table: bool) -> None:
    if options.command == "plan" or options.check:
        plans = ("\n".join(plan_text.lines(host)) for host in hosts if "stacks" in host)
        print(plan_text.printable("\n\n".join(plans)))
    if table:
        from .display import closing_table

        closing_table(hosts, options.check)
