"""Ansible's way into the lock store and the resolvers."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from ..module_utils.env_store import DEFAULT_PREFIX
from ..module_utils.formats import digest
from ..module_utils.system import HostError
from ..plugin_utils import holding, lock_recovery
from ..plugin_utils.errors import unknown
from ..plugin_utils.lock_store import LockStore
from ._controller import ControllerAction, Values, once


class ActionModule(ControllerAction):
    _requires_connection = True  # only for a lock that is lost
    OPTIONS: ClassVar[Values] = {
        "name": {"type": "str", "required": True},
        "stack": {"type": "dict", "required": True},
        "conda_channel": {"type": "str"},
        "pypi_index": {"type": "str"},
        "pytorch_index": {"type": "str"},
        "kernels": {"type": "list", "elements": "str", "default": []},
        "export": {"type": "str"},
        "base": {"type": "str"},
        "installed": {"type": "bool", "default": False},
        "prefix": {"type": "str", "default": DEFAULT_PREFIX},
    }

    def work(self, options: Values, variables: Values) -> Values:
        from ..plugin_utils.exporting import FORMATS, export  # the resolvers' libraries may be missing
        from ..plugin_utils.wanted import builds, wanted

        name, stack, folder = options["name"], options["stack"], variables.get("inventory_dir")
        if options["export"] not in (None, *FORMATS):
            raise unknown("export format", options["export"], FORMATS)
        locker = self.locker_of(stack)
        live, restored = self._recover(options, locker.store, locker.path(stack))
        found = wanted(name, stack, locker, folder)
        notices = []
        if restored:
            found.update(lock=restored, changed=True)
            notices.append(f"{name}: the controller had no lock for it, and takes this host's copy")
        elif live and live != found["lock"]:
            what = lock_recovery.differences(live, found["lock"]) if found["lock"] else "a lock is yet to be resolved"
            notices.append(
                f"{name}: the controller has lost the record of what is installed, and its plan differs: {what}"
            )
        for notice in notices:
            self._display.warning(f"{locker.store.host}: {notice}")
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
            "notices": notices,
        }

    def _recover(self, options: Values, store: LockStore, path: Path) -> tuple[Values | None, Values | None]:
        """Ask the host if the controller has forgotten it. Return its live lock, and the copy that was taken."""
        own = store.own_lock(path.name)
        # Every host gets the same answer, whichever of them restores or resolves the file first.
        was_there = once(f"lock-{digest(str(own))}", own.exists)
        if not options["installed"] or store.offline or self.setting("__gpufleet_upgrade"):
            return None, None
        if not lock_recovery.is_forgotten(store, options["name"], path, was_there):
            return None, None
        request = options["stack"]["install"]["lock_request"]
        arguments = {"name": options["name"], "request": request, "prefix": options["prefix"]}
        answer = self._execute_module("gpufleet.stack.env_locks", arguments, task_vars=self.variables)
        if answer.get("failed"):
            raise HostError(f"cannot read the host's copy of its lock: {answer.get('msg')}")
        if was_there or not answer["fitting"]:
            return answer["live"], None
        copy = lock_recovery.checked(answer["fitting"], store.host)
        if not self._task.check_mode:
            lock_recovery.restore(store, path, copy)
        return answer["live"], copy
