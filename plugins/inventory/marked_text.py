"""Read inventories that Windows programs have saved."""

DOCUMENTATION = """
name: marked_text
short_description: INI and YAML inventories with a byte order mark, in UTF-16, or named like hosts.YML
version_added: 0.4.0
description:
  - Ansible's own readers fail on such a file, or take the mark for part of a name. This gives them its text.
  - Put it ahead of Ansible's own in C(enable_plugins). The checkout's C(ansible.cfg) and the command C(gpufleet) do so.
author: ["gpufleet maintainers (!UNKNOWN)"]
options: {}
"""

EXAMPLES = """
# In ansible.cfg:
# [inventory]
# enable_plugins = gpufleet.stack.side_files, gpufleet.stack.marked_text, host_list, script, auto, yaml, ini, toml
"""

import os
import tempfile
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin
from ansible.plugins.loader import inventory_loader

from ..plugin_utils.common.errors import InputError
from ..plugin_utils.common.text_files import encoding_of, read_text

_SUFFIXES = (".yml", ".yaml", ".json")


class InventoryModule(BaseInventoryPlugin):
    NAME = "gpufleet.stack.marked_text"

    def verify_file(self, path: str) -> bool:
        if not (os.path.isfile(path) and os.access(path, os.R_OK)):
            return False
        suffix = Path(path).suffix
        if suffix.lower() in _SUFFIXES and suffix not in _SUFFIXES:
            return True
        with open(path, "rb") as file:
            return encoding_of(file.read(4)) != "utf-8"

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        # The copy lasts as long as the run, since the spelling of its numbers is looked up later.
        folder = tempfile.mkdtemp(prefix="gpufleet-", dir=constants.DEFAULT_LOCAL_TMP)
        copy = Path(folder, Path(path).stem + Path(path).suffix.lower())
        try:
            copy.write_text(read_text(Path(path), "inventory"), "utf-8")
        except InputError as error:
            raise AnsibleParserError(str(error)) from None
        readers = (inventory_loader.get(name) for name in ("auto", "yaml", "ini", "toml"))
        *others, last = (reader for reader in readers if reader.verify_file(str(copy)))
        for reader in others:
            try:
                reader.parse(inventory, loader, str(copy), cache=cache)
                return
            except AnsibleParserError:
                if reader.NAME == "yaml" and copy.suffix:  # without a suffix it may be INI
                    raise
        last.parse(inventory, loader, str(copy), cache=cache)
