"""Run the module of the same name, and log in again if the user has joined the group since the connection began."""

from ansible.plugins.action import ActionBase

from ..module_utils.common.schema import Values


class ActionModule(ActionBase):
    _supports_async = True

    def run(self, tmp: None = None, task_vars: Values | None = None) -> Values:
        super().run(tmp, task_vars)
        detached = bool(self._task.async_val)
        try:
            result: Values = self._execute_module(task_vars=task_vars, wrap_async=detached)
            if result.get("stale_login") and self._connection.transport != "local":
                self._connection.reset()  # a kept SSH connection has the groups of the time when it was made
                result = self._execute_module(task_vars=task_vars)
            return result
        finally:
            if not detached:
                self._remove_tmp_path(self._connection._shell.tmpdir)
