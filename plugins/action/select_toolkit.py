"""Ansible's way into the toolkit and cuDNN plans, and their locks."""

from typing import cast

from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction, host_of
from ..plugin_utils.common.errors import InputError, NotBundledError
from ..plugin_utils.common.schema import ToolkitOptions
from ..plugin_utils.vendors.nvidia.toolkit_plan import TOOLKIT_SOURCES, foreign_toolkits

_CUDNN_SOURCES = ("auto", "redist", "archive", "packages")


class ActionModule(ControllerAction):
    def work(self, options: Values, variables: Values) -> Values:
        from ..plugin_utils.locks.toolkit_lock import plan_and_lock  # the resolvers' libraries may be missing

        host, valid = host_of(options, variables), _CUDNN_SOURCES if options["cuda"] else TOOLKIT_SOURCES
        if options["source"] not in valid:
            raise InputError(f"unknown source {options['source']!r}; use one of {', '.join(valid)}")
        options["nvidia_url"], locker = self.network.mirrors("nvidia")[0], self.locker(options["lock_dir"])
        asked = cast(ToolkitOptions, options)
        try:
            plan, lock, changed = plan_and_lock(host, foreign_toolkits(options["facts"]), asked, locker)
        except NotBundledError:  # the bundle was made without knowing of the host's own toolkit
            plan, lock, changed = plan_and_lock(host, [], asked, locker)
        for warning in plan["warnings"]:
            self._display.warning(f"{host.name}: {warning}")
        if options["lock"]:
            self.gather_toolkit(plan, lock)
        return {"changed": changed, "plan": plan, "lock": lock, "sources": locker.sources}
