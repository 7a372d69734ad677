"""Send the check programs along with the module of the same name: data files do not travel with a module."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

_CHECKS = Path(__file__).parents[1] / "plugin_utils/checks"


class ActionModule(ActionBase):
    _supports_check_mode = True  # the module reports itself as skipped

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        checks = {path.name: path.read_text(encoding="utf-8") for path in sorted(_CHECKS.glob("*.py"))}
        arguments = {"checks": checks, **self._task.args}
        result: dict[str, Any] = self._execute_module("gpufleet.stack.env_verify", arguments, task_vars=task_vars)
        self._remove_tmp_path(self._connection._shell.tmpdir)
        return result
