"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: select_nccl
short_description: Derive NCCL's settings from the facts of a host and its peers
version_added: 0.1.0
description: Runs on the controller and changes nothing. Where NCCL's default is right, nothing is set.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  facts: {description: "The C(gpu_facts) from M(gpufleet.stack.gpu_facts).", type: dict, required: true}
  group: {description: The inventory group that this host trains with. Its hosts must have been probed., type: str}
  profile:
    description: C(auto) is conservative on kernels before 5.5.
    type: str
    default: auto
    choices: [auto, default, conservative]
  settings: {description: "Your own values. They win, and null unsets.", type: dict, default: {}}
attributes:
  check_mode: {description: Runs in check mode as it does otherwise., support: full}
"""

EXAMPLES = """
- name: Derive the settings
  gpufleet.stack.select_nccl:
    facts: "{{ ansible_facts.gpu_facts }}"
    group: a100_nodes
"""

RETURN = """
nccl:
  description: C(settings), their C(reasons), the C(address) that peers reach, C(uses_rdma) and C(warnings).
  returned: success
  type: dict
text: {description: The settings in the format of nccl.conf., returned: success, type: str}
summary: {description: The same as lines of text., returned: success, type: list, elements: str}
"""
