"""Read, compute and record whole plans, with the digests that name locks, generations and compiled wheels.

Run this file with a release's own Python to record that release: `python tests/released/plans.py VERSION`.
A recording has an entry for each request, in which each value is listed once with the hosts that got it.
"""

import json
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ansible_collections.gpufleet.stack.plugins.module_utils.common.formats import digest
from ansible_collections.gpufleet.stack.plugins.module_utils.envs.convergence import Spec
from ansible_collections.gpufleet.stack.plugins.plugin_utils.catalogue import loader
from ansible_collections.gpufleet.stack.plugins.plugin_utils.delivery import wheel_cache
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.host import Host, declare
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import parse_stacks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks import locked_plan
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver import support_matrix
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver.solver import solve

CATALOGUE = loader.load()
SOURCES = ["pypi", "pytorch"]
MORE_HOSTS = {
    "8xA100": {"gpus": ["A100"] * 8, "memory_mib": 81920, "driver": "570.86.15", "os": "rocky9"},
    "Mixed": {"gpus": ["Tesla T4", "RTX 3090"], "memory_mib": 15360, "driver": "550.54.14", "os": "debian12"},
    "Grace": {"gpus": ["GH200"], "driver": "580", "os": "ubuntu24.04", "machine": "aarch64"},
}
# Between them these set every field of a request, whose names are part of the marks.
MORE_REQUESTS = [
    {"name": "pytorch", "env": "lab", "pins": {"torch": "2.5.1", "python": "3.11"}, "environment": {"HF_HOME": "/hf"}},
    {"name": "pytorch", "packages": ["six==1.16.0"], "source_builds": ["six"], "as_of": "2025-03-01"},
    {"name": "pytorch", "extras": ["jupyter"], "optional_extras": ["apex"]},
    {"name": "pytorch", "docker": {"base": "ubuntu:22.04"}},
    {"name": "verl", "job": {"samples": 2}, "patch": "none"},
    {"name": "fairseq", "git": "https://example.org/fairseq.git", "commit": "0" * 40, "editable": True},
]


def described(row):
    host = declare(Host("node"), CATALOGUE, row["gpus"], row.get("driver"), row["os"], row.get("machine"))
    return replace(host, gpus=tuple(replace(card, memory_mib=row.get("memory_mib")) for card in host.gpus))


def answer(entry, row):
    """Plan the request for the host, and return the plan and its digests by dotted path."""
    host, (request,) = described(row), parse_stacks([entry], CATALOGUE)
    plan = solve(host, [request], SOURCES, CATALOGUE)
    found = {key: value for key, value in plan.items() if key != "stacks"}
    found["marks"] = locked_plan.request_digests(request, host, SOURCES, CATALOGUE)
    if stack := plan["stacks"].get(request.label):
        found["stack"] = stack
        found["digests"] = {
            "shape": locked_plan.plan_digest(stack),
            "lock": digest(stack["install"]["lock_request"]),
            "generation": Spec(request.label, stack, {}, None, {}).fingerprint,
        }
        if "arch_list" in stack["pins"]:
            found["digests"]["wheel_target"] = digest(wheel_cache.target(stack, CATALOGUE))
    return dict(flattened(json.loads(json.dumps(found))))


def flattened(mapping, prefix=""):
    for key, value in mapping.items():
        if isinstance(value, dict) and value:
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def recorded(version):
    """Return a release's hosts, and for each request the answer that each of them got."""
    document = json.loads(Path(__file__).with_name(f"plans-{version}.json").read_text())
    answers = {}
    for request, groups in document["requests"].items():
        answers[request] = {name: dict(values) for name, values in document["described"].items()}
        for names, values in groups.items():
            for name in names.split(", "):
                answers[request][name].update(values)
    return document["hosts"], answers


def record(version):
    hosts = {
        row["name"]: {"gpus": [row["gpu"]], **{key: row[key] for key in ("driver", "os", "machine") if key in row}}
        for row in loader.read_table("matrix")["hosts"]
    } | MORE_HOSTS
    entries = [*support_matrix.rows(CATALOGUE), *MORE_REQUESTS]
    answers = {label(entry): {name: answer(entry, row) for name, row in hosts.items()} for entry in entries}
    always = {name: shared([each[name] for each in answers.values()]) for name in hosts}
    requests = {request: grouped(each, always) for request, each in answers.items()}
    document = {"hosts": hosts, "described": always, "requests": requests}
    Path(__file__).with_name(f"plans-{version}.json").write_text(layout(document) + "\n")


def label(entry):
    """Write a request as YAML on one line."""
    return json.dumps(entry).replace('"', "'")


def shared(answers):
    return {path: value for path, value in answers[0].items() if all((path, value) in a.items() for a in answers)}


def grouped(answers, always):
    owners = defaultdict(list)
    for name, values in answers.items():
        for path, value in values.items():
            if path not in always[name]:
                owners[path, json.dumps(value)].append(name)
    groups = defaultdict(dict)
    for (path, value), names in owners.items():
        groups[", ".join(names)][path] = json.loads(value)
    return groups


def layout(value):
    """Write JSON with a line for each key, and with lists kept on their lines."""
    if not isinstance(value, dict) or not value:
        return json.dumps(value)
    lines = ",\n".join(f"{json.dumps(key)}: {layout(item)}" for key, item in value.items())
    return "{\n " + lines.replace("\n", "\n ") + "\n}"


if __name__ == "__main__":
    record(sys.argv[1])
