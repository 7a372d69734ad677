"""The public surface, a line for each part. Run this file to add what is new to tests/released/surface.txt."""

import io
import json
import re
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import yaml
from ansible_collections.gpufleet.stack.plugins.plugin_utils.catalogue import COLLECTION
from stand_ins import Fleet, web
from support import serve

from gpufleet import cli, output

PINNED = Path(__file__).parent / "released/surface.txt"
NOT_PUBLIC = ("install", "lock", "reasons", "environment", "job", "change")  # for the roles, or keyed by data
COMMANDS = [
    ["plan", "--gpu=P40", "--stack=verl"],
    ["plan", "--gpu=K80", "--driver=470", "--stack=verl"],
    ["plan", "--facts", str(Path(__file__).parent / "replay/p40/q-x.xml"), "--common"],
    ["plan", "--facts", str(Path(__file__).parent / "replay/p40/q-x.xml"), "--driver=470"],
    ["matrix", "--no-resolve"],
]


def nested(prefix, entries, below):
    for name, entry in (entries or {}).items():
        yield f"{prefix}{name}"
        yield from (f"{prefix}{name} = {choice}" for choice in entry.get("choices", ()))
        yield from nested(f"{prefix}{name}.", entry.get(below), below)


def keys(prefix, value):
    for item in value if isinstance(value, list) else ():
        yield from keys(prefix, item)
    for key, item in value.items() if isinstance(value, dict) else ():
        yield f"{prefix}{key}"
        yield from () if key in NOT_PUBLIC else keys(f"{prefix}{key}.", item)


def surface():
    yield from (f"playbook {path.stem}" for path in COLLECTION.glob("playbooks/[!_]*.yml"))
    for path in COLLECTION.glob("roles/*/meta/argument_specs.yml"):
        options = yaml.safe_load(path.read_text())["argument_specs"]["main"]["options"]
        yield from nested(f"role {path.parts[-3]}: ", options, "options")
    for path in (*COLLECTION.glob("plugins/modules/*.py"), *COLLECTION.glob("plugins/inventory/*.py")):
        blocks = dict(re.findall(r'(?ms)^(DOCUMENTATION|RETURN) = r?"""(.*?)"""', path.read_text()))
        yield from nested(f"option {path.stem}: ", yaml.safe_load(blocks["DOCUMENTATION"])["options"], "suboptions")
        yield from nested(f"return {path.stem}: ", yaml.safe_load(blocks.get("RETURN", "")), "contains")
    for name, command in cli.parser(cli.COMMANDS)._subparsers._group_actions[0].choices.items():
        yield from (f"flag {name}: {flag}" for action in command._actions for flag in action.option_strings)
    yield from (f"exit {status}: {code}" for status, code in output._EXIT_CODES.items())
    for arguments in COMMANDS:
        with redirect_stdout(printed := io.StringIO()):
            cli.main([*arguments, "--json"])
        yield from keys(f"json {arguments[0]}: ", json.loads(printed.getvalue()))
    with tempfile.TemporaryDirectory() as folder, serve(web(Path(folder, "web"))) as url:
        fleet = Fleet(Path(folder), url, "a", gpufleet_gpus=[])
        for command in ("lock", "apply", "status", "verify", "history", "cache"):
            yield from keys(f"json {command} of a host: ", fleet.json(command))


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted({*PINNED.read_text().splitlines(), *surface()})))
