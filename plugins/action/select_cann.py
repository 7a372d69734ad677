"""Ansible's way into the CANN plan and its lock."""

from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction
from ..plugin_utils.vendors.ascend.cann_plan import plan_cann


class ActionModule(ControllerAction):
    def work(self, options: Values, variables: Values) -> Values:
        plan = plan_cann(options["facts"], options["installers"], options["version"])
        locker = self.locker(options["lock_dir"])
        lock, changed = locker.tools(plan["name"], plan["lock_request"]) if plan["lock_request"] else (None, False)
        self.gather_toolkit(plan, lock)
        return {"changed": changed, "plan": plan, "lock": lock, "sources": locker.sources}
