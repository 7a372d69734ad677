"""Ansible's way into the driver plan."""

from dataclasses import fields

from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction, host_of
from ..plugin_utils.catalogue import loader
from ..plugin_utils.vendors.nvidia.driver_plan import DriverOptions, plan_driver, rollout


class ActionModule(ControllerAction):
    def work(self, options: Values, variables: Values) -> Values:
        options["nvidia_url"] = self.network.mirrors("nvidia")[0]
        asked = DriverOptions(**{field.name: options[field.name] for field in fields(DriverOptions)})
        plan = plan_driver(host_of(options, variables), options["facts"], asked, loader.load())
        plan["rollout"] = rollout(plan, options["facts"], options["reboot"])
        for warning in plan.get("warnings", ()):  # Ansible shows a text once, however many hosts have it
            self._display.warning(warning)
        return {"driver_plan": plan}
