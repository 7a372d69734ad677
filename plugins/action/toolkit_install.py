"""Run the module of the same name, and deliver its archives and conda packages."""

from ..module_utils.common.schema import Values
from ..module_utils.prefix import toolkits
from ..plugin_utils.action.delivery import ModuleAction
from ..plugin_utils.delivery import artifacts


class ActionModule(ModuleAction):
    def work(self, options: Values, variables: Values) -> Values:
        files = toolkits.user_files(options.get("plan", {}))
        wanted = [*self.artifacts.of_lock(options.get("lock")), *artifacts.of_files(*files)]
        return self.deliver("toolkit_install", options, [] if options.get("state") == "absent" else wanted)
