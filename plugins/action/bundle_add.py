"""Put a Python and the driver into the bundle. The roles that install these cannot plan without the host."""

from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction
from ..plugin_utils.delivery.artifacts import of_files
from ..plugin_utils.delivery.offline_repo import kernels_to_build_for


class ActionModule(ControllerAction):
    def work(self, options: Values, variables: Values) -> Values:
        facts, plan = self.probed(), options["driver_plan"]
        wanted = self.artifacts.of_conda(self.locker(self.setting("gpufleet_lock_dir")).python(facts["machine"]))
        if plan and plan["action"] == "install":
            kernels = kernels_to_build_for(facts, options["kernel"])
            wanted += [*of_files(plan["runfile"]), *self.offline_repo_builder().for_driver(plan, kernels, self.cache)]
        self.gather(wanted)
        return {"files": [artifact.label for artifact in wanted]}
