"""make the locks that are missing, or with --upgrade all of them afresh; changes no host"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

from ansible_collections.gpufleet.stack.plugins.plugin_utils import drafts, plan_text

from .. import arguments, fleet, output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--upgrade", action="store_true", help="take what this release and the sources offer today")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask, even on a terminal")
    arguments.add_json(parser)
    arguments.add_request(parser)
    arguments.add_hosts(parser)


def run(options: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="gpufleet-") as scratch:
        variables = {"__gpufleet_draft": scratch, "__gpufleet_upgrade": options.upgrade}
        for_real = argparse.Namespace(**{**vars(options), "check": False})  # the draft is made in any case
        hosts = fleet.run(for_real, "lock.yml", {**arguments.request_variables(options), **variables}, by_play=True)
        made = [draft for host in hosts if (draft := _describe(host, Path(scratch)))]
        differs = any(host.get("changes") for host in hosts)
        if not options.json:
            text = plan_text.by_text(((host["name"], _text(host)) for host in hosts), "\n")
            print(plan_text.printable(text), flush=True)
        stopped = options.check or output.exit_code(hosts) == output.INTERRUPTED
        written = not stopped and (not (differs and options.upgrade) or _agrees(options))
        if written:
            drafts.accept(made)
    for host in hosts:
        host["changed"] = bool(host.get("changes")) and (written or options.check)
    if options.json:
        return output.finish(hosts, options)
    if differs:
        print("The locks are written. `gpufleet apply` installs them." if written else "Nothing was written.")
    return output.exit_code(hosts)


def _describe(host: dict[str, Any], scratch: Path) -> drafts.Draft | None:
    """Give the host its `changes`, and its plan the paths that the locks will have."""
    draft = drafts.Draft.of(scratch, host["name"])
    if not draft or host["status"] != "ok":
        return None
    for stack in host["stacks"].values():
        stack["lock"]["path"] = str(draft.old.folder / "locks" / Path(stack["lock"]["path"]).name)
    host["changes"] = list(draft.changes(host["stacks"]))
    return draft


def _text(host: dict[str, Any]) -> str:
    changes = (
        f"\n  {row['of']}: {row['name']} {row['old'] or 'none'} -> {row['new'] or 'none'}"
        for row in host.get("changes", ())
    )
    return f": {host['error']}" if host["error"] else f":{''.join(changes) or ' no change'}"


def _agrees(options: argparse.Namespace) -> bool:
    if options.yes or options.json or not sys.stdin.isatty():
        return True
    try:
        return input("Write these locks? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
