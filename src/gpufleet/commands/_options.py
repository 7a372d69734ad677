"""The groups of options that several commands share."""

import argparse
from pathlib import Path

from ansible_collections.gpufleet.stack.plugins.plugin_utils.catalogue import loader
from ansible_collections.gpufleet.stack.plugins.plugin_utils.catalogue.records import SOURCES
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs import user_stacks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import listed, parse_sources, parse_stacks

_MIRRORS = ("pypi_index", "pytorch_index", "conda_channel")
_OF_A_PROJECT = {
    "--group": ("NAME", "one of its dependency groups"),
    "--unpin": ("PACKAGE", "set aside the version that it asks for"),
    "--without": ("PACKAGE", "leave this out"),
    "--skip-import": ("PACKAGE", "verify without importing this"),
}


def add_json(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print the result as JSON")


def add_request(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--stack",
        action="append",
        metavar="NAME[==VERSION]",
        help="replaces gpufleet_stacks, with its entries' packages and pins",
    )
    command.add_argument("--pin", action="append", metavar="KEY=VALUE", help="adds to gpufleet_pins, as in torch=2.6.0")
    command.add_argument("--extra", action="append", default=[], metavar="NAME", help="for each --stack, such as vllm")
    command.add_argument("--stack-file", action="append", default=[], metavar="FILE", help="a stack of your own")
    group = command.add_argument_group(
        "a project", "It replaces gpufleet_stacks too. --extra also names its own extras."
    )
    group.add_argument("--project", metavar="PATH", help="its folder, or one of its files")
    for flag, (metavar, text) in _OF_A_PROJECT.items():
        group.add_argument(flag, action="append", default=[], metavar=metavar, help=text)
    group.add_argument("--as-of", metavar="DATE", help="take no release after this date, unless it is pinned")


def add_mirrors(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("mirrors")
    for name in _MIRRORS:
        group.add_argument(f"--{name.replace('_', '-')}", metavar="URL")


def mirrors(options: argparse.Namespace) -> dict[str, object]:
    return {name: url for name in _MIRRORS if (url := getattr(options, name, None))}


def add_hosts(command: argparse.ArgumentParser, note: str = "Arguments after -- go to ansible-playbook.") -> None:
    group = command.add_argument_group("hosts, as in Ansible", note)
    group.add_argument(
        "-i", "--inventory", action="append", help="default: Ansible's configured one, or else this machine"
    )
    group.add_argument("-l", "--limit", metavar="PATTERN", help="only these hosts or groups")
    group.add_argument("-e", "--extra-vars", action="append", metavar="VARS", help="KEY=VALUE, JSON or @FILE")
    group.add_argument("-C", "--check", action="store_true", help="change nothing")
    group.add_argument("-K", "--ask-become-pass", action="store_true", help="ask for the privilege escalation password")


def add_description(
    command: argparse.ArgumentParser, title: str = "a described machine, with no SSH; only a project needs the network"
) -> None:
    group = command.add_argument_group(title)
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


def sources(options: argparse.Namespace) -> list[str]:
    return parse_sources(",".join(options.source or SOURCES))


def pins(options: argparse.Namespace) -> dict[str, str]:
    found: dict[str, str] = {}
    for pin in options.pin or ():
        key, equals, value = (part.strip() for part in pin.partition("="))
        if not (key and equals and value):
            raise InputError(f"--pin {pin!r} is not KEY=VALUE; write it like --pin torch=2.6.0")
        key = key.lower()
        if found.setdefault(key, value) != value:
            raise InputError(f"{key} is pinned to both {found[key]} and {value}; keep one")
    return found


def stacks(options: argparse.Namespace) -> list[object]:
    names = listed(",".join(options.stack or ()))
    if options.stack and not names:
        raise InputError("--stack is empty; name a stack, or leave --stack out")
    if options.project is not None:
        return [_project_entry(options, names)]
    for flag in (*_OF_A_PROJECT, "--as-of"):
        if getattr(options, flag.removeprefix("--").replace("-", "_")):
            raise InputError(f"{flag} goes with --project; name the project, or set that in the inventory's entry")
    if options.extra and not names:
        raise InputError("--extra goes with --stack; name the stack, or put `extras` in the inventory")
    return [{"name": name, "extras": ",".join(options.extra)} if options.extra else name for name in names]


def _project_entry(options: argparse.Namespace, names: list[str]) -> dict[str, object]:
    if len(names) > 1:
        raise InputError("a project goes into one environment; name one --stack, or none")
    extras, known = listed(",".join(options.extra)), loader.load().stacks
    stack = known.get(names[0].partition("==")[0] if names else "", known["pytorch"])
    ours = [name for name in extras if any(name in recipe.extras for recipe in stack.recipes)]
    project = {
        "path": options.project.strip() and str(Path(options.project).expanduser().absolute()),
        "extras": [name for name in extras if name not in ours],
        **{"groups": options.group, "unpin": options.unpin, "without": options.without},
    }
    entry = {"name": names and names[0], "extras": ours, "as_of": options.as_of}
    entry["skip_imports"] = ",".join(options.skip_import)
    return {"project": project, **{key: value for key, value in entry.items() if value}}


def request_variables(options: argparse.Namespace) -> dict[str, object]:
    """Return the request as Ansible variables. It is checked here, before any host is contacted."""
    from ..runner.playbook import inventory_folders  # ansible-runner is slow to import

    files = [str(Path(file).expanduser().absolute()) for file in options.stack_file]
    known = user_stacks.load([*user_stacks.beside(*inventory_folders(options)), *files])
    # A pin such as vllm=0.10.2 is for verl, and need not be a release that the stack of that name has.
    for_others = {key for stack in known.stacks.values() for recipe in stack.recipes for key in recipe.packages}
    possible = [name for name, stack in known.stacks.items() if stack.package not in for_others & pins(options).keys()]
    for request in parse_stacks(stacks(options) or possible, known, pins(options)):
        if request.project:
            from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.projects import reader

            reader.read(request, "x86_64", None, None, here=True)
    # Under the inventory's own names these would hide its values, and select_pins could not combine the two.
    return {"__gpufleet_stacks": stacks(options), "__gpufleet_pins": pins(options), "__gpufleet_stack_files": files}
