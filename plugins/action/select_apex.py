"""Ansible's way into the Apex plan."""

from __future__ import annotations

from typing import ClassVar

from ..plugin_utils.apex_plan import plan_apex
from ..plugin_utils.request import git_url
from ._controller import ControllerAction, Values


class ActionModule(ControllerAction):
    OPTIONS: ClassVar[Values] = {
        "stack": {"type": "dict", "required": True},
        "extensions": {"type": "list", "elements": "str", "default": ["cpp_ext", "cuda_ext"]},
        "git": {"type": "str"},
        "commit": {"type": "str"},
    }

    def work(self, options: Values, variables: Values) -> Values:
        if options["git"]:
            git_url(options["git"])  # a login in it must not reach the folder of locks
        stack = options["stack"]
        inputs = {**options, "stack": [stack["pins"], stack["capabilities"]]}
        return self.locker_of(stack).steady(f"Apex for {stack['stack']}", inputs, lambda: plan_apex(**options))
