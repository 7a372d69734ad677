"""Keep the values of a user's variables out of the plans that are printed."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils.secret_variables import HIDDEN, concealed, is_secret, packed, revealed, secrets_among
from ..module_utils.system import write
from .explain import SET_BY_YOU


def shown_variables(stack: Mapping[str, Any]) -> dict[str, str]:
    """Return a stack's variables for people to read. Any value that the user set may be a secret, so none is shown."""
    reasons = stack.get("reasons") or {}
    return {
        name: HIDDEN if reasons.get(name) == SET_BY_YOU or is_secret(name, str(value)) else value
        for name, value in stack["environment"].items()
    }


def has_secrets(plan: Mapping[str, Any]) -> bool:
    return any(secrets_among(stack["environment"]) for stack in plan.get("stacks", {}).values())


def without_secrets(plan: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return a host's plan for programs to read. Values that are not known to be secrets stay."""
    if not has_secrets(plan):
        return plan
    return {**plan, "stacks": {name: concealed(stack) for name, stack in plan["stacks"].items()}}


def set_aside(plan: Mapping[str, Any], file: Path) -> dict[str, Any]:
    """Return the part of a task's result that holds the plan. Its secrets go into the file, which -v does not print."""
    if not has_secrets(plan):
        return {"plan": plan}
    write(file, packed(plan["stacks"]), 0o600)
    return {"plan": without_secrets(plan), "secrets_file": str(file)}


def whole_plan(result: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the plan in a result of `set_aside`, with its secrets. It is empty if the task made none."""
    plan: Mapping[str, Any] = result.get("plan", {})
    if "secrets_file" not in result:
        return plan
    secrets = Path(result["secrets_file"]).read_text(encoding="utf-8")
    return {**plan, "stacks": {name: revealed(name, stack, secrets) for name, stack in plan["stacks"].items()}}
