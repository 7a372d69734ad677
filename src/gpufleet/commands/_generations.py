"""What the commands `history`, `rollback`, `gc` and `remove` share."""

import argparse
from collections.abc import Iterator

from ansible_collections.gpufleet.stack.plugins.module_utils.common.text import build_name, some_of
from ansible_collections.gpufleet.stack.plugins.module_utils.envs.additions import in_words

from ..output import results
from ..output.schema import HostOutcome
from ..runner import playbook
from . import _options

_MOST_CHANGES = 12


def add_arguments(parser: argparse.ArgumentParser, count: str = "*", default: str = "all") -> None:
    parser.add_argument(
        "names",
        nargs=count,
        metavar="ENV",
        help=f"the environments (default: {default})" if count == "*" else "the environments",
    )
    _options.add_json(parser)
    _options.add_hosts(parser)


def add_yes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="also delete packages and files that were added by hand")


def run(options: argparse.Namespace, **more: int) -> int:
    wish = {"action": options.command, "names": options.names, **more}
    hosts = playbook.run(options, "generations.yml", {"__gpufleet_generations": wish})
    lines = (f"{host['name']}: {line}" for host in hosts for line in list(_lines(host, options)) or ["nothing"])
    return results.finish(hosts, options, "\n".join(lines), table=False)


def _lines(host: HostOutcome, options: argparse.Namespace) -> Iterator[str]:
    for name, path in host.get("switched", {}).items():
        yield f"{name} {'would be' if options.check else 'is now'} {path}"
    removed, additions = host.get("removed", ()), host.get("additions", {})
    for path in removed:
        line = f"{'would remove' if options.check else 'removed'} {path}"
        if path in additions:
            line += f", with what was added by hand: {in_words(additions[path])}"
        yield line
    for path, added in additions.items():
        if path not in removed:
            yield f"kept {path}, which has the only copy of {in_words(added)}; `gpufleet gc --yes` deletes it"
    if options.command == "history":
        for name, rows in host.get("generations", {}).items():
            for row in rows:
                marks = "".join(f", {key.replace('_', ' ')}" for key in ("live", "previous", "in_use") if row[key])
                users = (f"{user['name']} (PID {some_of(list(map(str, user['pids'])), 3)})" for user in row["users"])
                by_whom = f" by {', '.join(users)}" if row["users"] else ""
                yield f"{name} {row['generation']}: {build_name(row['pins'])}, {row['built']}{marks}{by_whom}"
                yield f"    {row['bytes'] / 1e9:.1f} GB, of which {row['own_bytes'] / 1e9:.1f} GB are not shared"
                if changes := row["changes"]:
                    more = (
                        f"; and {len(changes) - _MOST_CHANGES} more, in --json" if len(changes) > _MOST_CHANGES else ""
                    )
                    yield f"    {'; '.join(changes[:_MOST_CHANGES])}{more}"
    if host["error"]:
        yield host["error"]
