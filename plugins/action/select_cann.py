"""Ansible's way into the CANN plan and its lock."""

from __future__ import annotations

from typing import ClassVar

from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction
from ..plugin_utils.vendors.ascend.cann_plan import plan_cann


class ActionModule(ControllerAction):
    OPTIONS: ClassVar[Values] = {
        "facts": {"type": "dict", "required": True},
        "installers": {"type": "list", "elements": "dict", "default": []},
        "version": {"type": "str"},
        "conda_channel": {"type": "str"},
        "lock_dir": {"type": "path"},
    }

    def work(self, options: Values, variables: Values) -> Values:
        plan = plan_cann(options["facts"], options["installers"], options["version"])
        locker = self.locker(options["lock_dir"])
        lock, changed = locker.tools(plan["name"], plan["lock_request"]) if plan["lock_request"] else (None, False)
        self.gather_toolkit(plan, lock)
        return {"changed": changed, "plan": plan, "lock": lock, "sources": locker.sources}
