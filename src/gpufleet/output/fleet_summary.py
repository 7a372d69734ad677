"""What the plans of many hosts add up to, in a few lines."""

import json
from collections.abc import Iterator, Mapping, Sequence

from ansible_collections.gpufleet.stack.plugins.module_utils.common.text import some_of
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver.what_if import VERDICTS

from .schema import HostOutcome

Hosts = Sequence[HostOutcome]


def who_can_run(hosts: Hosts, environments: Sequence[str]) -> dict[str, list[str]]:
    """List the hosts that can run each environment. A host that refuses one stack may still run another."""
    return {
        name: [host["name"] for host in hosts if all(row["stack"] not in (None, name) for row in host["conflicts"])]
        for name in environments
    }


def can_run_lines(hosts: Hosts, able: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for name, names in able.items():
        others = sorted({host["name"] for host in hosts} - set(names))
        yield f"{len(names)} of {len(hosts)} hosts can run {name}" + (f": {some_of(names)}" if names else "")
        if others and names:
            yield f"  not {some_of(others)}"


def what_if_lines(hosts: Hosts) -> Iterator[str]:
    alike: dict[tuple[int, str, str], list[str]] = {}
    for host in hosts:
        for name, found in host.get("what_if", {}).items():
            alike.setdefault((list(VERDICTS).index(str(found["verdict"])), name, found["detail"] or ""), []).append(
                host["name"]
            )
    if alike:
        yield "With this change:"
    for (verdict, name, detail), names in sorted(alike.items()):
        yield f"  {name} {list(VERDICTS.values())[verdict]} {some_of(names)}" + (f": {detail}" if detail else "")


def common_lines(common: Mapping[str, Mapping[str, object]]) -> Iterator[str]:
    if entries := [found["entry"] for found in common.values() if found["entry"]]:
        yield "The newest pins common to these hosts, for their group's variables:"
        yield "gpufleet_stacks:"
        yield from (f"  - {json.dumps(entry)}" for entry in entries)
    yield from (f"{name} has no common pins: {found['reason']}." for name, found in common.items() if found["reason"])
