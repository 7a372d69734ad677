"""Ask sinfo for Slurm's nodes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...module_utils.common.process import run
from ..common.errors import InputError, unknown

_TIMEOUT = 60
# No shell gives these characters a meaning, so the command may go through ssh. The mark tells rows from banners.
_OPTIONS = ("--all", "--Node", "--noheader", "--format=node/%N/%o/%R/%T/%G/%f")
_ROW = re.compile(r"^node/(\w[\w.-]*)/([^/\s]*)/([^/\s]*)/([^/\s]*)/([^/\s]*)/(\S*)[ \r]*$", re.MULTILINE)
_GPUS = re.compile(r"(?:^|,)gpu(?::([^:,]+))?(?::no_consume)?:(\d+)(?=,|$)")


@dataclass
class Node:
    name: str
    address: str
    state: str
    gpus: dict[str, int]  # by type; "" where Slurm has none for them
    features: list[str]
    partitions: list[str] = field(default_factory=list)

    def groups(self) -> list[str]:
        named = {"partition": self.partitions, "feature": self.features, "gpu": filter(None, self.gpus)}
        names = [f"slurm_{kind}_{name}" for kind, names in named.items() for name in names]
        general = ["slurm", "slurm_gpu"] if self.gpus else ["slurm"]
        return [*general, *(re.sub(r"\W", "_", name) for name in names)]

    def variables(self) -> dict[str, object]:
        return {
            **({"ansible_host": self.address} if self.address not in (self.name, "", "(null)") else {}),
            "slurm_partitions": sorted(self.partitions),
            "slurm_features": self.features,
            "slurm_gpus": sum(self.gpus.values()),
            "slurm_state": self.state,
        }


def ask(command: Sequence[str], partitions: Sequence[str], nodes: str | None) -> list[Node]:
    """Ask sinfo for the nodes.

    Partitions are chosen here: sinfo refuses --partition beside --all, and takes a misspelt one in silence.
    """
    result = run([*command, *_OPTIONS, *([f"--nodes={nodes}"] if nodes else [])], _TIMEOUT)
    if result.code != 0:
        cause = f"no answer in {_TIMEOUT} s" if result.code is None else result.tail(3)
        raise InputError(f"cannot ask Slurm ({cause}); set `command` to what runs sinfo, such as [ssh, HOST, sinfo]")
    found = parse(result.output)
    if not found:
        raise InputError(f"sinfo lists no node{f' like {nodes}' if nodes else ''}; check `nodes` and `command`")
    known = sorted({name for node in found for name in node.partitions})
    if stray := next((name for name in partitions if name not in known), None):
        raise unknown("partition", stray, known)
    return [node for node in found if not partitions or set(partitions) & set(node.partitions)]


def parse(text: str) -> list[Node]:
    """Read sinfo's output. sinfo prints a node once for each of its partitions."""
    nodes: dict[str, Node] = {}
    for name, address, partition, state, resources, features in _ROW.findall(text):
        gpus = {kind: int(count) for kind, count in _GPUS.findall(re.sub(r"\(.*?\)", "", resources)) if int(count)}
        node = Node(name, address, state, gpus, [] if features in ("", "(null)") else features.split(","))
        nodes.setdefault(name, node).partitions.append(partition)
    return list(nodes.values())
