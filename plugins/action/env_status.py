"""Send each planned environment's lock and files along with the module of the same name. Nothing is resolved."""

from ..module_utils.common.schema import StackPlan, Values
from ..module_utils.common.secret_variables import packed
from ..module_utils.envs.drift import drift
from ..plugin_utils.action.base import ControllerAction
from ..plugin_utils.catalogue.stacks import APEX
from ..plugin_utils.solver.plan_secrets import without_secrets


class ActionModule(ControllerAction):
    _requires_connection = True

    def work(self, options: Values, variables: Values) -> Values:
        stacks = options["plan"].get("stacks", {})
        wanted = {name: self._wanted(name, stack) for name, stack in stacks.items()}
        arguments = {**{key: options[key] for key in ("facts", "scripts", "prefix")}, "wanted": wanted}
        arguments.update(plan=without_secrets(options["plan"]), secrets=packed(stacks))
        result: Values = self._execute_module("gpufleet.stack.env_status", arguments, task_vars=variables)
        for name, stack in stacks.items() if "drift" in result else ():
            advice = "`gpufleet lock --upgrade` makes a lock that fits"
            result["drift"] += [drift("lock", f"{text}; {advice}", name) for text in stack.get("misfits", ())]
        return result

    def _wanted(self, name: str, stack: StackPlan) -> Values:
        from ..plugin_utils.envs.manifest import wanted  # the resolvers' libraries may be missing

        locker = self.locker_of(stack, check_mode=True)
        extensions = list(stack["install"]["kernels"])
        extensions += [own["name"] for own in stack["install"].get("extensions", ())]
        if APEX in stack["extras"]:
            extensions.append(APEX)
        return {**wanted(name, stack, locker, self.variables.get("inventory_dir")), "extensions": extensions}
