"""Run the module of the same name, and deliver its runfile, and its packages where that is asked for."""

from __future__ import annotations

import re

from ..module_utils.common.schema import DriverPlan, Values
from ..plugin_utils.action.delivery import DeliveringAction
from ..plugin_utils.common.errors import InputError
from ..plugin_utils.delivery import artifacts


class ActionModule(DeliveringAction):
    def work(self, options: Values, variables: Values) -> Values:
        plan: DriverPlan = options.get("plan") or {}
        if plan.get("action") != "install" or options.get("require_working"):
            return self.deliver("driver_install", options, [])
        wanted = artifacts.of_files(plan["runfile"])
        if packer := self.packer():
            facts = self.probed()
            kernels = dict.fromkeys([options.get("kernel") or facts["kernel"], *facts.get("kernels", [])[-1:]])
            if None in kernels:
                raise InputError(
                    "a driver is to be built for a kernel that is not known; give saved gpu_facts or "
                    "nvidia_driver_kernel, or state the driver that the host has"
                )
            if odd := next((name for name in kernels if not re.fullmatch(r"\d[\w.+~-]*", str(name))), None):
                raise InputError(f"{odd!r} is not the name of a kernel; state one in nvidia_driver_kernel")
            wanted += packer.for_driver(plan, list(map(str, kernels)), self.cache)
        result = self.deliver("driver_install", options, wanted)
        if self.cache.offline and result.get("steps"):  # fail at the role's first look, before a node is drained
            self.cache.obtain_all(wanted)
        return result
