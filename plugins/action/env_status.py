"""Send each planned environment's lock and files along with the module of the same name. Nothing is resolved."""

from __future__ import annotations

from typing import ClassVar

from ..module_utils.env_store import DEFAULT_PREFIX
from ..module_utils.secret_variables import packed
from ..plugin_utils.plan_secrets import without_secrets
from ..plugin_utils.stacks import APEX
from ._controller import ControllerAction, Values


class ActionModule(ControllerAction):
    _requires_connection = True
    OPTIONS: ClassVar[Values] = {
        "facts": {"type": "dict", "required": True},
        "plan": {"type": "dict", "default": {}},
        "scripts": {"type": "dict", "default": {}},
        "prefix": {"type": "str", "default": DEFAULT_PREFIX},  # the host expands ~
        "conda_channel": {"type": "str"},
        "pypi_index": {"type": "str"},
        "pytorch_index": {"type": "str"},
        "wanted": {"type": "dict"},
        "secrets": {"type": "str", "no_log": True},
    }

    def work(self, options: Values, variables: Values) -> Values:
        stacks = options["plan"].get("stacks", {})
        wanted = {name: self._wanted(name, stack) for name, stack in stacks.items()}
        arguments = {**{key: options[key] for key in ("facts", "scripts", "prefix")}, "wanted": wanted}
        arguments.update(plan=without_secrets(options["plan"]), secrets=packed(stacks))
        result: Values = self._execute_module("gpufleet.stack.env_status", arguments, task_vars=variables)
        return result

    def _wanted(self, name: str, stack: Values) -> Values:
        from ..plugin_utils.wanted import wanted  # the resolvers' libraries may be missing

        locker = self.locker_of(stack, check_mode=True)
        extensions = [*stack["install"]["kernels"], *[APEX] * (APEX in stack["extras"])]
        return {**wanted(name, stack, locker, self.variables.get("inventory_dir")), "extensions": extensions}
