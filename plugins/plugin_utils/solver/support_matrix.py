"""Every stack and version on every kind of host: its pins and lock, or its refusal."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, product
from typing import TypedDict

from ...module_utils.common.schema import HostPlan, StackPlan
from ...module_utils.common.text import build_name
from ..catalogue import loader
from ..catalogue.records import Catalogue
from ..catalogue.stacks import Extra
from ..catalogue.tables import TextRows
from ..common.errors import LockError
from ..common.schema import MatrixCell
from ..inputs.host import Host, declare
from ..inputs.request import parse_stacks
from .solver import solve

Resolver = Callable[[StackPlan], int]  # a stack's plan to the number of packages in its lock


class _Entry(TypedDict, total=False):
    name: str
    version: str | None
    extras: list[str]


def rows(catalogue: Catalogue) -> Iterator[_Entry]:
    """Yield each version, and each of a stack's own extras that brings GPU code."""
    for stack in (stack for stack in catalogue.stacks.values() if stack.imports):  # a bare Python runs anywhere
        for version in dict.fromkeys(recipe.version for recipe in stack.recipes):
            yield {"name": stack.name, "version": version}
        extras = (pair for recipe in stack.recipes for pair in recipe.extras.items())
        for name in dict.fromkeys(name for name, extra in extras if extra != Extra(kernels=[name])):
            if name in catalogue.features:
                yield {"name": stack.name, "extras": [name]}


def cells(catalogue: Catalogue, sources: Sequence[str], resolve: Resolver | None) -> Iterator[MatrixCell]:
    """Plan each row for each host, one table after the other."""
    for hosts, entry in product(_tables(), rows(catalogue)):
        label = " ".join(
            [entry["name"], *filter(None, [entry.get("version")]), *(f"+ {name}" for name in entry.get("extras", ()))]
        )
        for row in hosts:
            host = declare(Host(row["name"]), catalogue, [row["gpu"]], row.get("driver"), row["os"], row.get("machine"))
            plan = solve(host, parse_stacks([entry], catalogue), sources, catalogue)
            yield {"stack": label, "host": row["name"], **_outcome(plan, entry["name"], resolve)}


def _tables() -> list[list[dict[str, str]]]:
    """Return the hosts of each table."""
    return [loader.table("matrix", TextRows)[key] for key in ("hosts", "limited_hosts")]


def _outcome(plan: HostPlan, name: str, resolve: Resolver | None) -> MatrixCell:
    if plan["conflicts"]:
        return {"status": "refused", "conflicts": plan["conflicts"]}
    stack = plan["stacks"][name]
    try:
        return {"status": "ok", "pins": stack["pins"], "packages": resolve(stack) if resolve else None}
    except LockError as error:
        return {"status": "failed", "pins": stack["pins"], "error": str(error)}


def markdown(found: Sequence[MatrixCell]) -> str:
    """Write the tables of cells, and then one that describes their columns."""
    texts = {(cell["stack"], cell["host"]): _text(cell) for cell in found}
    labels = dict.fromkeys(cell["stack"] for cell in found)
    tables = []
    for hosts in _tables():
        names = [host["name"] for host in hosts]
        tables.append(_table(["", *names], [[label, *(texts[label, name] for name in names)] for label in labels]))
    columns = [
        [host["name"], host["gpu"], host.get("driver", ""), f"{host['os']}, {host.get('machine', 'x86_64')}"]
        for host in chain(*_tables())
    ]
    return "\n".join([*tables, _table(["column", "GPU", "driver", "system"], columns)])


def _table(header: Sequence[str], body: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *body]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines).replace("|  |", "| |")


def _text(cell: MatrixCell) -> str:
    if cell["status"] == "refused":
        return f"no: {cell['conflicts'][0]['kind']}"
    pins = cell["pins"]
    text = build_name(pins).removeprefix("torch ")
    name, _, extra = cell["stack"].partition(" + ")
    if extra:
        text = f"{name} {pins[name]}, {text}"
    if pins["source"] == "pytorch":
        text += " (index)"
    if cell["status"] == "failed":
        text += " (**no lock**)"
    return text
