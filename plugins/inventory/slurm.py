"""Hosts and groups from Slurm's node list."""

DOCUMENTATION = """
name: slurm
short_description: Take hosts from Slurm's node list
version_added: 0.2.0
description:
  - Asks C(sinfo). The inventory file's name must end in C(slurm.yml) or C(slurm.yaml).
  - Each node is in the groups C(slurm), C(slurm_partition_NAME) and C(slurm_feature_NAME), and if it has GPUs in
    C(slurm_gpu) and C(slurm_gpu_TYPE).
  - It gets C(slurm_partitions), C(slurm_features), C(slurm_gpus) and C(slurm_state).
author: ["gpufleet maintainers (!UNKNOWN)"]
extends_documentation_fragment: [ansible.builtin.constructed]
options:
  plugin: {description: The name of this plugin., type: str, required: true, choices: [gpufleet.stack.slurm]}
  partitions: {description: Only the nodes of these partitions., type: list, elements: str, default: []}
  nodes: {description: "Only these nodes, as Slurm writes them, such as C(gpu[01-16]).", type: str}
  command:
    description: How to run C(sinfo), such as C([ssh, login.example.org, sinfo]).
    type: list
    elements: str
    default: [sinfo]
"""

EXAMPLES = """
plugin: gpufleet.stack.slurm
partitions: [gpu]
groups:
  resting: slurm_state is match('drain|down')
"""

from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable

from ..plugin_utils.common.errors import InputError
from ..plugin_utils.inputs import slurm_nodes


class InventoryModule(BaseInventoryPlugin, Constructable):
    NAME = "gpufleet.stack.slurm"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith(("slurm.yml", "slurm.yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        self._read_config_data(path)
        try:
            nodes = slurm_nodes.ask(*map(self.get_option, ("command", "partitions", "nodes")))
        except InputError as error:
            raise AnsibleParserError(str(error)) from None
        strict = self.get_option("strict")
        for node in nodes:
            for group in node.groups():
                inventory.add_host(node.name, inventory.add_group(group))
            variables = node.variables()
            for key, value in variables.items():
                inventory.set_variable(node.name, key, value)
            self._set_composite_vars(self.get_option("compose"), variables, node.name, strict)
            self._add_host_to_composed_groups(self.get_option("groups"), variables, node.name, strict)
            self._add_host_to_keyed_groups(self.get_option("keyed_groups"), variables, node.name, strict)
