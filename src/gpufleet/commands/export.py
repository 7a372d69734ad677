"""write a plan as a requirements file, a conda environment file or a Dockerfile"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

from ansible_collections.gpufleet.stack.plugins.plugin_utils import network, plan_text
from ansible_collections.gpufleet.stack.plugins.plugin_utils.controller_folders import default_locks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.exporting import FORMATS, export
from ansible_collections.gpufleet.stack.plugins.plugin_utils.lock_store import LockStore
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locking import Locker

from .. import arguments, described, fleet, output
from ..target import Target


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", type=str.lower, choices=FORMATS, help="default: from -o's name, or else requirements"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument("--env", metavar="NAME", help="the environment, where the plan has several")
    parser.add_argument("--base", metavar="IMAGE", help="the Dockerfile's base image (default: debian:12)")
    arguments.add_request(parser)
    arguments.add_hosts(parser)
    arguments.add_description(parser)
    arguments.add_mirrors(parser)


def run(options: argparse.Namespace) -> int:
    if options.check:
        raise InputError("export changes no host, and needs a lock; leave out --check")
    target = Target(str(options.output or "-"), "-o")
    target.check()
    kind = options.format or _format_of(options.output)
    hosts = _described(kind, options) if described.is_asked_for(options) else _real(kind, options)
    for host in hosts:
        for line in plan_text.refusal(host) if host.get("conflicts") else filter(None, [host.get("error")]):
            print(plan_text.printable(f"{host['name']}: {line}"), file=sys.stderr)
    if code := output.exit_code(hosts):
        return code
    made = _the_one(hosts, options.env)
    for part in made["left_out"]:
        print(f"gpufleet: not included: {part}", file=sys.stderr)
    target.save(made["text"])
    return output.DONE


def _format_of(path: Path | None) -> str:
    name = path.name.lower() if path else ""
    return "dockerfile" if "dockerfile" in name else "conda" if name.endswith((".yml", ".yaml")) else "requirements"


def _described(kind: str, options: argparse.Namespace) -> list[dict[str, Any]]:
    hosts, locker = (
        described.plans(options),
        Locker(LockStore(default_locks()), network.parse(arguments.mirrors(options))),
    )
    for host in hosts:
        chosen = {name: stack for name, stack in host["stacks"].items() if options.env in (None, name)}
        made = {name: export(kind, name, stack, locker, None, options.base) for name, stack in chosen.items()}
        host["exports"] = [{"name": name, "text": text, "left_out": parts} for name, (text, parts) in made.items()]
    return hosts


def _real(kind: str, options: argparse.Namespace) -> list[dict[str, Any]]:
    variables = {
        **arguments.request_variables(options),
        **{f"gpufleet_{name}": url for name, url in arguments.mirrors(options).items()},
        "__gpufleet_export": {"format": kind, "env": options.env or "", "base": options.base or ""},
    }
    return fleet.run(options, "export.yml", variables)


def _the_one(hosts: list[dict[str, Any]], env: str | None) -> dict[str, Any]:
    made: list[dict[str, Any]] = [item for host in hosts for item in host.get("exports", ())]
    planned = ", ".join(dict.fromkeys(name for host in hosts for name in host["stacks"]))
    if len({item["name"] for item in made}) != 1:
        problem = f"there is no environment {env!r}" if env else "a file holds one environment"
        raise InputError(f"{problem}; choose among {planned} with --env")
    if len({item["text"] for item in made}) > 1:
        raise InputError("these hosts have different plans; choose one of them with -l")
    return made[0]
