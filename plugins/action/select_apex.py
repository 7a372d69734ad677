"""Ansible's way into the Apex plan."""

from typing import cast

from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction
from ..plugin_utils.extensions.apex import ApexPlan, is_known_to_fail, plan_apex
from ..plugin_utils.inputs.git_urls import git_url


class ActionModule(ControllerAction):
    def work(self, options: Values, variables: Values) -> Values:
        if options["git"]:
            git_url(options["git"])  # a login in it must not reach the lock folder
        stack = options["stack"]
        locker, label = self.locker_of(stack), f"Apex for {stack['stack']}"
        lock = locker.store.lock(locker.store.own_lock(locker.path(stack).name)) or {}
        transformers = next((row["version"] for row in lock.get("wheels", ()) if row["name"] == "transformers"), None)
        inputs = {**options, "stack": [stack["pins"], stack["capabilities"]]}
        earlier = cast(ApexPlan | None, locker.recalled(label, inputs))
        if earlier and not options["commit"] and is_known_to_fail(earlier, stack, transformers):
            inputs["transformers"] = transformers  # other inputs, so that the earlier answer is not kept
        chosen = locker.steady(label, inputs, lambda: plan_apex(**options, transformers=transformers))
        recipe = {
            "name": "apex",
            "source": chosen["source"],
            "switches": chosen["switches"],
            "modules": chosen["modules"],
            "submodules": chosen.get("submodules"),
            "parallel": True,
            "gpu_code": any(switch["flag"] != "--cpp_ext" for switch in chosen["switches"]),
        }
        return {**chosen, "recipe": recipe}
