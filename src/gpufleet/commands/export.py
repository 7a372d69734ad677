"""write a plan as a requirements file, a conda environment file, a Dockerfile or an Apptainer definition"""

import argparse
import sys
from pathlib import Path

from ansible_collections.gpufleet.stack.plugins.plugin_utils.common import text as common_text
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.envs.exporting import FORMATS, export
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver import plan_text

from ..output import results
from ..output.file import OutputFile
from ..output.schema import Export, HostOutcome
from ..runner import playbook
from . import _offline_plan, _options
from ._described_fits import DescribedFits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", type=str.lower, choices=FORMATS, help="default: from -o's name, or else requirements"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument("--env", metavar="NAME", help="the environment, where the plan has several")
    parser.add_argument("--base", metavar="IMAGE", help="the base of an image (default: debian:12)")
    _options.add_request(parser)
    _options.add_hosts(parser)
    _options.add_description(parser)
    _options.add_mirrors(parser)


def run(options: argparse.Namespace) -> int:
    if options.check:
        raise InputError("export changes no host, and needs a lock; leave out --check")
    target = OutputFile(str(options.output or "-"), "-o")
    target.check()
    kind = options.format or _format_of(options.output)
    hosts = _described(kind, options) if _offline_plan.is_asked_for(options) else _real(kind, options)
    for host in hosts:
        for line in plan_text.refusal(host) if host.get("conflicts") else filter(None, [host.get("error")]):
            print(common_text.printable(f"{host['name']}: {line}"), file=sys.stderr)
    if code := results.exit_code(hosts):
        return code
    made = _the_one(hosts, options.env)
    for part in made["left_out"]:
        print(f"gpufleet: not included: {part}", file=sys.stderr)
    target.save(made["text"])
    return results.DONE


def _format_of(path: Path | None) -> str:
    name = path.name.lower() if path else ""
    if "dockerfile" in name:
        return "dockerfile"
    if name.endswith(".def"):
        return "apptainer"
    return "conda" if name.endswith((".yml", ".yaml")) else "requirements"


def _described(kind: str, options: argparse.Namespace) -> list[HostOutcome]:
    fits = DescribedFits(options)
    hosts, locker = _offline_plan.Described(options, fits).plans(), fits.locker
    for host in hosts:
        chosen = {name: stack for name, stack in host["stacks"].items() if options.env in (None, name)}
        made = {name: export(kind, name, stack, locker, None, options.base) for name, stack in chosen.items()}
        host["exports"] = [{"name": name, "text": text, "left_out": parts} for name, (text, parts) in made.items()]
    return hosts


def _real(kind: str, options: argparse.Namespace) -> list[HostOutcome]:
    variables = {
        **_options.request_variables(options),
        **{f"gpufleet_{name}": url for name, url in _options.mirrors(options).items()},
        "__gpufleet_export": {"format": kind, "env": options.env or "", "base": options.base or ""},
    }
    return playbook.run(options, "export.yml", variables)


def _the_one(hosts: list[HostOutcome], env: str | None) -> Export:
    made: list[Export] = [item for host in hosts for item in host.get("exports", ())]
    planned = ", ".join(dict.fromkeys(name for host in hosts for name in host["stacks"]))
    if len({item["name"] for item in made}) != 1:
        problem = f"there is no environment {env!r}" if env else "a file holds one environment"
        raise InputError(f"{problem}; choose among {planned} with --env")
    if len({item["text"] for item in made}) > 1:
        raise InputError("these hosts have different plans; choose one of them with -l")
    return made[0]
