"""Ansible's way into the lock store and the resolvers."""

from __future__ import annotations

from typing import ClassVar

from ..plugin_utils import holding
from ..plugin_utils.errors import unknown
from ._controller import ControllerAction, Values


class ActionModule(ControllerAction):
    OPTIONS: ClassVar[Values] = {
        "name": {"type": "str", "required": True},
        "stack": {"type": "dict", "required": True},
        "conda_channel": {"type": "str"},
        "pypi_index": {"type": "str"},
        "pytorch_index": {"type": "str"},
        "kernels": {"type": "list", "elements": "str", "default": []},
        "export": {"type": "str"},
        "base": {"type": "str"},
    }

    def work(self, options: Values, variables: Values) -> Values:
        from ..plugin_utils.exporting import FORMATS, export  # the resolvers' libraries may be missing
        from ..plugin_utils.wanted import builds, wanted

        name, stack, folder = options["name"], options["stack"], variables.get("inventory_dir")
        if options["export"] not in (None, *FORMATS):
            raise unknown("export format", options["export"], FORMATS)
        locker = self.locker_of(stack)
        found = wanted(name, stack, locker, folder)
        lock, text, left_out = found["lock"], found.pop("dockerfile"), list[str]()
        if options["export"] and lock:
            text, left_out = export(options["export"], name, stack, locker, folder, options["base"])
        elif not self._task.check_mode:
            holding.remember(locker.store, name, stack)
        return {
            **found,
            "path": stack["lock"]["path"],
            "sources": locker.sources,
            "builds": builds(name, stack, locker, lock, options["kernels"]),
            "export": {"name": name, "text": text, "left_out": left_out},
        }
