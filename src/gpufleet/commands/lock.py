"""make the locks that are missing, or with --upgrade all of them afresh; changes no host"""

import argparse
import sys
import tempfile
from pathlib import Path

from ansible_collections.gpufleet.stack.plugins.plugin_utils.common import text as common_text
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import unknown
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import listed
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks import upgrade
from packaging.utils import canonicalize_name

from ..output import results
from ..output.schema import HostOutcome
from ..runner import playbook
from . import _options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--upgrade",
        action="extend",
        nargs="*",
        metavar="PACKAGE",
        help="take what this release and the sources offer today: of these packages alone, or else of all",
    )
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask, even on a terminal")
    _options.add_json(parser)
    _options.add_request(parser)
    _options.add_hosts(parser)


def run(options: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="gpufleet-") as scratch:
        alone: list[str] = [canonicalize_name(name) for name in listed(",".join(options.upgrade or ()))]
        variables = {"__gpufleet_draft": scratch, "__gpufleet_upgrade": options.upgrade == []}
        variables["__gpufleet_upgrade_only"] = alone
        for_real = argparse.Namespace(**{**vars(options), "check": False})  # the draft is made in any case
        hosts = playbook.run(for_real, "lock.yml", {**_options.request_variables(options), **variables}, by_play=True)
        made = [draft for host in hosts if (draft := _describe(host, Path(scratch)))]
        _require_locked(alone, made)
        differs = any(host.get("changes") for host in hosts)
        if not options.json:
            text = common_text.by_text(((host["name"], _text(host)) for host in hosts), "\n")
            print(common_text.printable(text), flush=True)
        stopped = options.check or results.exit_code(hosts) == results.INTERRUPTED
        written = not stopped and (not (differs and options.upgrade is not None) or _agrees(options))
        if written:
            upgrade.accept(made)
    for host in hosts:
        host["changed"] = bool(host.get("changes")) and (written or options.check)
    if options.json:
        return results.finish(hosts, options)
    if differs:
        print("The locks are written. `gpufleet apply` installs them." if written else "Nothing was written.")
    return results.exit_code(hosts)


def _require_locked(names: list[str], drafts: list[upgrade.Draft]) -> None:
    locked = {name for draft in drafts for name in draft.packages}
    if drafts and (stray := next((name for name in names if name not in locked), None)):
        raise unknown("package to upgrade", stray, locked)


def _describe(host: HostOutcome, scratch: Path) -> upgrade.Draft | None:
    """Give the host its `changes`, and its plan the paths that the locks will have."""
    draft = upgrade.Draft.of(scratch, host["name"])
    if not draft or host["status"] != "ok":
        return None
    for stack in host["stacks"].values():
        stack["lock"]["path"] = str(draft.old.folder / "locks" / Path(stack["lock"]["path"]).name)
    host["changes"] = list(draft.changes(host["stacks"]))
    return draft


def _text(host: HostOutcome) -> str:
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
