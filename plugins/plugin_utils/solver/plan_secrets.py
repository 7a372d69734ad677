"""Keep the values of a user's variables out of the plans that are printed."""

from copy import copy
from pathlib import Path
from typing import TypedDict, TypeVar

from ...module_utils.common.files import write
from ...module_utils.common.schema import HostPlan, StackPlan
from ...module_utils.common.secret_variables import HIDDEN, concealed, is_secret, packed, revealed, secrets_among
from .decisions import user_variables

_Plan = TypeVar("_Plan", bound=HostPlan)


class PlanResult(TypedDict, total=False):
    plan: HostPlan
    secrets_file: str


def shown_variables(stack: StackPlan) -> dict[str, str]:
    """Return a stack's variables for people to read. A value that the user set may be a secret, so none is shown."""
    hidden = user_variables(stack)
    return {
        name: HIDDEN if name in hidden or is_secret(name, str(value)) else value
        for name, value in stack["environment"].items()
    }


def has_secrets(plan: HostPlan) -> bool:
    return any(secrets_among(stack["environment"]) for stack in plan.get("stacks", {}).values())


def without_secrets(plan: _Plan) -> _Plan:
    """Return a host's plan for programs to read. Values that are not known to be secrets stay."""
    if not has_secrets(plan):
        return plan
    shown = copy(plan)
    shown["stacks"] = {name: concealed(stack) for name, stack in plan["stacks"].items()}
    return shown


def set_aside(plan: HostPlan, file: Path) -> PlanResult:
    """Return the part of a task's result that holds the plan. Its secrets go into the file, which -v does not print."""
    if not has_secrets(plan):
        return {"plan": plan}
    write(file, packed(plan["stacks"]), 0o600)
    return {"plan": without_secrets(plan), "secrets_file": str(file)}


def whole_plan(result: PlanResult) -> HostPlan:
    """Return the plan in a result of `set_aside`, with its secrets. It is empty if the task made none."""
    plan: HostPlan = result.get("plan", {})
    if "secrets_file" not in result:
        return plan
    secrets = Path(result["secrets_file"]).read_text(encoding="utf-8")
    return {**plan, "stacks": {name: revealed(name, stack, secrets) for name, stack in plan["stacks"].items()}}
