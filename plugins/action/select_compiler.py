"""Lock gcc ahead of any host's asking for it."""

from pathlib import Path

from ..module_utils.common.formats import digest
from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction
from ..plugin_utils.common.errors import LockError
from ..plugin_utils.locks import compiler_lock


class ActionModule(ControllerAction):
    def work(self, options: Values, variables: Values) -> Values:
        locked = []
        for stack in options["stacks"].values():
            if options["mode"] == "never" or not compiler_lock.can_compile(stack):
                continue
            toolkit, request = compiler_lock.plan_gcc(stack)
            if self.draft and not self._was_locked(f"{toolkit['name']}-{digest(request)}.json"):
                continue
            try:
                lock, _ = self.locker_of(stack).tools(toolkit["name"], request)
            except LockError as error:
                self._display.warning(compiler_lock.warning(variables["inventory_hostname"], error))
                continue
            self.gather(self.artifacts.of_lock(lock))
            locked.append(toolkit["name"])
        return {"toolkits": locked}

    def _was_locked(self, file: str) -> bool:
        """Tell whether any host has needed this gcc. Only then is it `gpufleet lock`'s to upgrade."""
        return any(Path(origin.read_text(), "locks", file).exists() for origin in Path(self.draft).glob("*/origin"))
