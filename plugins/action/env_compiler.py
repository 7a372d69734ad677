"""Run the module of the same name. gcc is locked and delivered only when a host asks for it."""

from ..module_utils.common.schema import Values
from ..module_utils.common.secret_variables import concealed
from ..plugin_utils.action.delivery import ModuleAction
from ..plugin_utils.common.errors import LockError, unknown
from ..plugin_utils.locks import compiler_lock


class ActionModule(ModuleAction):
    def work(self, options: Values, variables: Values) -> Values:
        stack, mode = options["stack"], options.get("mode", "auto")
        if mode not in compiler_lock.MODES:
            raise unknown("gpufleet_compiler", str(mode), compiler_lock.MODES)
        if not compiler_lock.can_compile(stack) or not options["built"].get("generation"):  # check mode builds none
            return {"needs_gcc": False}
        toolkit, request = compiler_lock.plan_gcc(stack)
        arguments = {**options, "stack": concealed(stack), "toolkit": toolkit}
        result = self.deliver("env_compiler", arguments, [])
        if not result.get("needs_gcc"):
            return result
        try:
            lock, _ = self.locker_of(stack).tools(toolkit["name"], request)
        except LockError as error:
            self._display.warning(compiler_lock.warning(variables["inventory_hostname"], error))
            return result
        return self.deliver("env_compiler", {**arguments, "lock": lock}, self.artifacts.of_lock(lock))
