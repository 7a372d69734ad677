"""Run the module of the same name, and deliver its packages where that is asked for."""

from ..module_utils.common.schema import Values
from ..plugin_utils.action.delivery import ModuleAction


class ActionModule(ModuleAction):
    def work(self, options: Values, variables: Values) -> Values:
        packer = self.packer() if options.get("plan") and options.get("state") != "absent" else None
        return self.deliver("toolkit_packages", options, packer.for_packages(options["plan"]) if packer else [])
