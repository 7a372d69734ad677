"""Run the module of the same name, and deliver its runfile, and its packages where that is asked for."""

from ..module_utils.common.schema import DriverPlan, Values
from ..plugin_utils.action.delivery import ModuleAction
from ..plugin_utils.delivery import artifacts
from ..plugin_utils.delivery.offline_repo import kernels_to_build_for


class ActionModule(ModuleAction):
    def work(self, options: Values, variables: Values) -> Values:
        plan: DriverPlan = options.get("plan") or {}
        if plan.get("action") != "install" or options.get("require_working"):
            return self.deliver("driver_install", options, [])
        wanted = artifacts.of_files(plan["runfile"])
        if packer := self.packer():
            wanted += packer.for_driver(plan, kernels_to_build_for(self.probed(), options.get("kernel")), self.cache)
        result = self.deliver("driver_install", options, wanted)
        if self.cache.offline and result.get("steps"):  # fail at the role's first look, before a node is drained
            self.cache.obtain_all(wanted)
        return result
