"""Ansible's sh plugin, adapted to accounts that its own cannot use."""

DOCUMENTATION = """
name: portable_sh
short_description: /bin/sh behind csh, fish, a start-up file that prints, or a small /tmp
version_added: 0.5.0
description:
  - The role C(host_python) selects this plugin on the hosts that need it.
  - It quotes values so that csh, tcsh and fish pass them on unchanged, and finds the home folder after whatever a
    start-up file has printed.
author: ["gpufleet maintainers (!UNKNOWN)"]
extends_documentation_fragment: [ansible.builtin.shell_common]
options:
  module_tmpdir:
    description: The C(TMPDIR) of modules, unless a task sets its own.
    type: str
    vars: [{name: ansible_gpufleet_tmpdir}]
"""

from ansible.plugins.shell import sh

from ..plugin_utils.inputs import login


class ShellModule(sh.ShellModule):
    COMPATIBLE_SHELLS: frozenset[str] = frozenset()  # it is used only where it is named

    def quote(self, cmd: str) -> str:
        return login.quote(cmd)

    def env_prefix(self, **variables: object) -> str:
        if folder := self.get_option("module_tmpdir"):
            variables.setdefault("TMPDIR", folder)
        return str(super().env_prefix(**variables))

    def expand_user(self, user_home_path: str, username: str = "") -> str:
        # Ansible reads the last line of the output, so end any line that a start-up file left open.
        return f"echo; {super().expand_user(user_home_path, username)}"
