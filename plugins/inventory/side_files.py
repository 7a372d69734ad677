"""Keep Ansible from reading the other files of an inventory folder as hosts."""

DOCUMENTATION = """
name: side_files
short_description: Pass over requirements, stack files, patches and certificates in an inventory folder
version_added: 0.5.0
description:
  - Ansible reads each file of a folder as hosts. It fails on a certificate, and makes a host of each requirement.
  - This plugin takes such files and adds nothing. A file that is named with C(-i) is never passed over.
  - It warns where a file may be a list of hosts after all. C(-v) shows every file that is passed over.
  - It also warns of files that Ansible skips for their names, such as C(hosts.txt) and C(group_vars/all.YML).
  - Put it first in C(enable_plugins). The checkout's C(ansible.cfg) and the command C(gpufleet) do so.
author: ["gpufleet maintainers (!UNKNOWN)"]
options: {}
"""

EXAMPLES = """
# In ansible.cfg:
# [inventory]
# enable_plugins = gpufleet.stack.side_files, gpufleet.stack.marked_text, host_list, script, auto, yaml, ini, toml
"""

import os
from functools import cache
from pathlib import Path
from typing import Any

from ansible import constants, context
from ansible.plugins.inventory import BaseInventoryPlugin
from ansible.utils.path import unfrackpath

from ..plugin_utils.inputs import side_files


class InventoryModule(BaseInventoryPlugin):
    NAME = "gpufleet.stack.side_files"

    def verify_file(self, path: str) -> bool:
        for warning in _unread():  # Ansible prints each once
            self.display.warning(warning)
        return _recognised(Path(path)) is not None

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        found = _recognised(Path(path))
        if found and found.may_be_hosts:
            self.display.warning(
                f"{path} is taken for {found.kind}, not for hosts. If it lists hosts, put a [group] line above them; "
                "if not, let its name end in .txt"
            )
        elif found:
            self.display.v(f"{path} is {found.kind}, and is not read as hosts")


def _sources() -> list[Path]:
    named = context.CLIARGS.get("inventory") or constants.DEFAULT_HOST_LIST
    return [Path(unfrackpath(source, follow=False)) for source in named]


@cache
def _unread() -> list[str]:
    return [warning for source in _sources() if os.path.exists(source) for warning in side_files.unread(source)]


def _recognised(path: Path) -> side_files.SideFile | None:
    sources = _sources()
    folder = next((source for source in sources if source in path.parents), None)
    if folder is None or path in sources:
        return None
    return side_files.recognise(path, folder)
