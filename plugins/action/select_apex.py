"""Ansible's way into the Apex plan."""

from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction
from ..plugin_utils.extensions.apex import plan_apex
from ..plugin_utils.inputs.request import git_url


class ActionModule(ControllerAction):
    def work(self, options: Values, variables: Values) -> Values:
        if options["git"]:
            git_url(options["git"])  # a login in it must not reach the lock folder
        stack = options["stack"]
        inputs = {**options, "stack": [stack["pins"], stack["capabilities"]]}
        chosen = self.locker_of(stack).steady(f"Apex for {stack['stack']}", inputs, lambda: plan_apex(**options))
        return {**chosen, "recipe": {"name": "apex", **{key: chosen[key] for key in ("source", "switches", "modules")}}}
