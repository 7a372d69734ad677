"""show what each host would get, and why; changes nothing"""

import argparse
from pathlib import Path

from ansible_collections.gpufleet.stack.plugins.plugin_utils.common import text
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.store import LockStore
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver import common_pins, plan_text
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver.plan_secrets import without_secrets

from ..output import fleet_summary, results
from . import _offline_plan, _options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _options.add_json(parser)
    _options.add_request(parser)
    _options.add_hosts(parser)
    _options.add_description(parser)
    _options.add_mirrors(parser)
    group = parser.add_argument_group("a fleet of saved facts").add_mutually_exclusive_group()
    group.add_argument("--common", action="store_true", help="the newest pins that work on all of them")
    group.add_argument("--locks", metavar="FOLDER", help="start from the pins that gpufleet_lock_dir holds for each")


def run(options: argparse.Namespace) -> int:
    if (options.common or options.locks is not None) and not options.facts:
        raise InputError(
            "--common and --locks are for saved facts; save them with "
            "`ansible GROUP -m gpufleet.stack.gpu_facts --tree facts`, and add --facts facts"
        )
    if options.common and options.project is not None:
        raise InputError("--common compares the stacks' own pins, and not a project's packages; leave one out")
    if not _offline_plan.is_asked_for(options):
        hosts = _offline_plan.plans(options)
        return results.finish(hosts, options, plan_text.plans(hosts))
    fleet = _offline_plan.Described(options)
    asked = list(fleet.requests)
    common = _narrow_to_common(fleet) if options.common else {}
    hosts = fleet.plans(None if options.locks is None else _locks(options.locks))
    if common:
        for plan in _offline_plan.folded(hosts):
            common_pins.credit(plan, asked)
    able = fleet_summary.who_can_run(hosts, [request.label for request in fleet.requests])
    if options.json:
        results.print_plans(list(map(without_secrets, hosts)), can_run=able, **({"common": common} if common else {}))
    else:
        kinds = _offline_plan.folded(hosts)
        results.finish(kinds, options, plan_text.plans(kinds), table=len(hosts) > 1)
        counts = fleet_summary.can_run_lines(hosts, able) if len(hosts) > 1 else ()
        for line in (*counts, *fleet_summary.what_if_lines(hosts), *fleet_summary.common_lines(common)):
            print(text.printable(line))
    return results.REFUSED if any(found["reason"] for found in common.values()) else results.exit_code(hosts)


def _narrow_to_common(fleet: _offline_plan.Described) -> dict[str, dict[str, object]]:
    common: dict[str, dict[str, object]] = {}
    for position, request in enumerate(fleet.requests):
        pinned, reason = common_pins.find(fleet.hosts, request, fleet.sources, fleet.catalogue)
        fleet.requests[position] = pinned or request
        common[request.label] = {"entry": pinned and common_pins.entry(pinned), "reason": reason or None}
    return common


def _locks(folder: str) -> LockStore:
    if not (Path(folder).expanduser() / "hosts").is_dir():
        raise InputError(f"{folder} holds no host's pins; give --locks the folder that gpufleet_lock_dir names")
    return LockStore(folder)
