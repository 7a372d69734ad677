"""show what each host would get, and why; changes nothing"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ansible_collections.gpufleet.stack.plugins.plugin_utils import common_pins, plan_text
from ansible_collections.gpufleet.stack.plugins.plugin_utils.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.lock_store import LockStore
from ansible_collections.gpufleet.stack.plugins.plugin_utils.plan_secrets import without_secrets

from .. import answers, arguments, described, output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    arguments.add_request(parser)
    arguments.add_hosts(parser)
    arguments.add_description(parser)
    group = parser.add_argument_group("a fleet of saved facts").add_mutually_exclusive_group()
    group.add_argument("--common", action="store_true", help="the newest pins that work on all of them")
    group.add_argument("--locks", metavar="FOLDER", help="start from the pins that gpufleet_lock_dir holds for each")


def run(options: argparse.Namespace) -> int:
    if (options.common or options.locks is not None) and not options.facts:
        raise InputError(
            "--common and --locks are for saved facts; save them with "
            "`ansible GROUP -m gpufleet.stack.gpu_facts --tree facts`, and add --facts facts"
        )
    if not described.is_asked_for(options):
        hosts = described.plans(options)
        return output.finish(hosts, options, plan_text.plans(hosts))
    fleet = described.Described(options)
    asked = list(fleet.requests)
    common = _narrow_to_common(fleet) if options.common else {}
    hosts = fleet.plans(None if options.locks is None else _locks(options.locks))
    for plan in described.folded(hosts) if common else ():
        common_pins.credit(plan, asked)
    able = answers.who_can_run(hosts, [request.label for request in fleet.requests])
    if options.json:
        output.print_plans(list(map(without_secrets, hosts)), can_run=able, **({"common": common} if common else {}))
    else:
        kinds = described.folded(hosts)
        output.finish(kinds, options, plan_text.plans(kinds), table=len(hosts) > 1)
        counts = answers.can_run_lines(hosts, able) if len(hosts) > 1 else ()
        for line in (*counts, *answers.what_if_lines(hosts), *answers.common_lines(common)):
            print(plan_text.printable(line))
    return output.REFUSED if any(found["reason"] for found in common.values()) else output.exit_code(hosts)


def _narrow_to_common(fleet: described.Described) -> dict[str, dict[str, Any]]:
    common = {}
    for position, request in enumerate(fleet.requests):
        pinned, reason = common_pins.find(fleet.hosts, request, fleet.sources, fleet.catalogue)
        fleet.requests[position] = pinned or request
        common[request.label] = {"entry": pinned and common_pins.entry(pinned), "reason": reason or None}
    return common


def _locks(folder: str) -> LockStore:
    if not (Path(folder).expanduser() / "hosts").is_dir():
        raise InputError(f"{folder} holds no host's pins; give --locks the folder that gpufleet_lock_dir names")
    return LockStore(folder)
