"""Tell which of an environment's variables are secrets, and keep their values out of what others can read."""

from __future__ import annotations

import json
import os
import re
from typing import Mapping, TypeVar

from .schema import BuiltPlan, StackPlan

HIDDEN = "****"
_Plan = TypeVar("_Plan", StackPlan, BuiltPlan)
_SECRET_NAME = re.compile(
    r"(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|KEY|CREDENTIALS?|COOKIE|WEBHOOK|CONNECTION_STRING)(_|\d|$)"
    r"|(^|_)(PASS|PWD|PAT|AUTH|AUTHORIZATION|DSN)(_|\d|$)",
    re.IGNORECASE,
)
_NAME_OF_A_PLACE = re.compile(r"_(PATH|FILE|DIR|HOME|SOCK)$|^PWD$", re.IGNORECASE)
# A login in a URL, and the tokens of Hugging Face, GitHub, GitLab, Slack and OpenAI, under whatever name.
_SECRET_VALUE = re.compile(r"://[^/\s]+@|^(hf_|gh[pousr]_|github_pat_|glpat-|xox[abp]-|sk-)[\w-]{8,}$")
_SWITCH = re.compile(r"|0|1|true|false|yes|no|on|off", re.IGNORECASE)
_SHORTEST_IN_TEXT = 6  # a shorter value would match ordinary words and numbers


def is_secret(name: str, value: str) -> bool:
    if _SECRET_VALUE.search(value):
        return True
    return bool(_SECRET_NAME.search(name)) and not _NAME_OF_A_PLACE.search(name) and not _SWITCH.fullmatch(value)


def secrets_among(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if is_secret(name, str(value))}


def without_values(text: str, variables: Mapping[str, str]) -> str:
    """Replace the value of each secret variable in a program's output."""
    for value in sorted(map(str, secrets_among(variables).values()), key=len, reverse=True):
        if len(value) >= _SHORTEST_IN_TEXT:
            text = text.replace(value, HIDDEN)
    return text


def concealed(stack: _Plan) -> _Plan:
    """Return a stack's plan with **** for the value of each secret."""
    if secrets := secrets_among(stack.get("environment") or {}):
        return {**stack, "environment": {**stack["environment"], **dict.fromkeys(secrets, HIDDEN)}}
    return stack


def packed(stacks: Mapping[str, StackPlan]) -> str:
    """Return the secrets of these plans as the text of a `no_log` option. Ansible logs all others on the host."""
    return json.dumps({name: secrets_among(stack.get("environment") or {}) for name, stack in stacks.items()})


def revealed(name: str, stack: StackPlan, secrets: str | None) -> StackPlan:
    """Return a concealed plan with the values that `packed` has for it."""
    if values := json.loads(secrets or "{}").get(name):
        return {**stack, "environment": {**stack["environment"], **values}}
    return stack


_LOGIN = re.compile(r"(?<=://)[^/\s]*@")


def redact(text: str) -> str:
    """Hide the credentials of any URL in the text, and the values of this process's secret variables."""
    return without_values(_LOGIN.sub("****@", text), os.environ)


def without_credentials(url: str) -> str:
    return _LOGIN.sub("", url)
