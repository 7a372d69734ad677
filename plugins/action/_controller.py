"""What the action plugins that run on the controller share. Not a plugin, and not public."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any, ClassVar

from ansible.plugins.action import ActionBase

from ..module_utils.system import HostError
from ..plugin_utils import catalogue
from ..plugin_utils.errors import InputError, LockError
from ..plugin_utils.host import Host, declare, from_facts
from ..plugin_utils.lock_store import LockStore

Values = dict[str, Any]


class ControllerAction(ActionBase):
    """Checks the options, calls `work`, and turns gpufleet's errors into one-line failures."""

    _requires_connection = False
    OPTIONS: ClassVar[Values]

    def run(self, tmp: None = None, task_vars: Values | None = None) -> Values:
        super().run(tmp, task_vars)
        _, options = self.validate_argument_spec(self.OPTIONS)
        try:
            return {"changed": False, **self.work(options, task_vars or {})}
        except InputError as error:
            return {"failed": True, "invalid": True, "msg": str(error)}
        except (LockError, HostError) as error:
            return {"failed": True, "msg": str(error)}
        except ModuleNotFoundError as error:
            install = f"{sys.executable} -m pip install -r {Path(__file__).parents[2] / 'requirements.txt'}"
            return {"failed": True, "msg": f"the controller lacks the Python package {error.name}; run `{install}`"}

    def work(self, options: Values, variables: Values) -> Values:
        raise NotImplementedError


def host_of(options: Values, variables: Values) -> Host:
    probed = from_facts(variables["inventory_hostname"], options["facts"])
    return declare(probed, catalogue.load(), options["gpus"], options.get("driver"))


def store_of(options: Values, variables: Values) -> LockStore:
    beside_inventory = variables.get("inventory_dir") and Path(variables["inventory_dir"], ".gpufleet")
    return LockStore(options["lock_dir"] or beside_inventory or "~/.local/state/gpufleet")
