"""What becomes of a host's stacks when its driver, system or cards change."""

from collections.abc import Mapping, Sequence

from ...module_utils.common.schema import StackPlan
from ..catalogue.records import Catalogue
from ..inputs.host import Host
from ..inputs.request import Request
from . import plan_text
from .solver import solve

VERDICTS = {
    "breaks": "breaks on",
    "new_pins": "needs new pins on",
    "starts_working": "starts to work on",
    "keeps_working": "keeps working on",
    "still_refused": "works neither before nor after on",
}


def compare(
    before: Host,
    after: Host,
    requests: Sequence[Request],
    sources: Sequence[str],
    catalogue: Catalogue,
    held: Mapping[str, Mapping[str, str]] | None = None,
) -> dict[str, dict[str, str | None]]:
    """Return, by environment, a `verdict` and its `detail`.

    Each stack is judged alone, and keeps its pins where it can.
    """
    found = {}
    for request in requests:
        name = request.label
        old = solve(before, [request], sources, catalogue, held)["stacks"].get(name)
        plan = solve(after, [request], sources, catalogue, {name: old["pins"]} if old else None)
        new = plan["stacks"].get(name)
        if not new:
            verdict, detail = "breaks" if old else "still_refused", " ".join(plan_text.refusal(plan))
        elif not old:
            verdict, detail = "starts_working", ""
        else:
            detail = _changes(old, new)
            verdict = "new_pins" if detail else "keeps_working"
        found[name] = {"verdict": verdict, "detail": detail.removeprefix(f"{name}: ") or None}
    return found


def _changes(old: StackPlan, new: StackPlan) -> str:
    before, after = ({**plan["pins"], **plan["settings"]} for plan in (old, new))
    return ", ".join(
        f"{key} {before.get(key) or 'none'} to {after.get(key) or 'none'}"
        for key in {**before, **after}
        if before.get(key) != after.get(key)
    )
