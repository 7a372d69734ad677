"""Run the module of the same name. gcc is locked and delivered only when a host asks for it."""

from __future__ import annotations

from pathlib import Path

from ..module_utils.common.formats import digest
from ..module_utils.common.schema import Lock, LockRequest, StackPlan, ToolkitPlan, Values
from ..module_utils.common.secret_variables import concealed
from ..module_utils.prefix.compiler import OLDEST_GCC
from ..module_utils.vendors.registry import runtime_of
from ..plugin_utils.action.delivery import DeliveringAction
from ..plugin_utils.common.errors import LockError, unknown
from ..plugin_utils.common.versions import version_key

_MODES = ("auto", "always", "never")


class ActionModule(DeliveringAction):
    def work(self, options: Values, variables: Values) -> Values:
        stack, mode = options["stack"], options.get("mode", "auto")
        if mode not in _MODES:
            raise unknown("gpufleet_compiler", str(mode), _MODES)
        if stack["install"].get("docker") or runtime_of(stack["pins"]) or version_key(stack["pins"]["torch"]) < (2,):
            return {"needs_gcc": False}
        toolkit, request = _plan_gcc(stack)
        if self.packing:  # no host can be asked, so a bundle takes gcc in any case
            if mode != "never" and (not self.draft or self._was_locked(toolkit["name"], request)):
                self.pack_all(self.needs.of_lock(self._lock(stack, toolkit["name"], request)))
            return {"needs_gcc": False}
        if not options["built"].get("generation"):  # check mode has built none
            return {"needs_gcc": False}
        arguments = {**options, "stack": concealed(stack), "toolkit": toolkit}
        result = self.deliver("env_compiler", arguments, [])
        if result.get("needs_gcc") and (lock := self._lock(stack, toolkit["name"], request)):
            return self.deliver("env_compiler", {**arguments, "lock": lock}, self.needs.of_lock(lock))
        return result

    def _lock(self, stack: StackPlan, name: str, request: LockRequest) -> Lock | None:
        """Lock gcc. An older bundle or a partial mirror lacks it, and the environment still serves for all else."""
        try:
            return self.locker_of(stack).tools(name, request)[0]
        except LockError as error:
            self._display.warning(
                f"{self.variables['inventory_hostname']}: torch.compile and Triton need gcc {OLDEST_GCC} or later, and "
                f"gpufleet cannot bring one: {error}. When that is mended, run with gpufleet_compiler=always"
            )
            return None

    def _was_locked(self, name: str, request: LockRequest) -> bool:
        """Tell whether any host has needed this gcc. Only then is it `gpufleet lock`'s to upgrade."""
        origins = Path(self.draft).glob("*/origin")
        return any(Path(file.read_text(), "locks", f"{name}-{digest(request)}.json").exists() for file in origins)


def _plan_gcc(stack: StackPlan) -> tuple[ToolkitPlan, LockRequest]:
    """Return the toolkit and its lock request: the plan's gcc, which the nvcc of the stack's CUDA accepts too."""
    version = max(int(stack["pins"]["gcc"]), OLDEST_GCC)
    system = stack["install"]["lock_request"]
    toolkit: ToolkitPlan = {"name": f"gcc-{version}", "version": str(version), "source": "conda-forge"}
    request: LockRequest = {
        "machine": system["machine"],
        "glibc": system["glibc"],
        "conda": [f"gxx={version}"],
        "redist": None,
    }
    return toolkit, request
