"""Ansible's way into the Apex plan."""

from __future__ import annotations

from typing import ClassVar

from ..plugin_utils.apex_plan import plan_apex
from ._controller import ControllerAction, Values


class ActionModule(ControllerAction):
    OPTIONS: ClassVar[Values] = {
        "stack": {"type": "dict", "required": True},
        "extensions": {"type": "list", "elements": "str", "default": ["cpp_ext", "cuda_ext"]},
        "git": {"type": "str"},
        "commit": {"type": "str"},
    }

    def work(self, options: Values, variables: Values) -> Values:
        return plan_apex(**options)
