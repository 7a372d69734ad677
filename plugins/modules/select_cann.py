"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: select_cann
short_description: Plan Huawei's CANN for a host, from your installers or from the one that it has
version_added: 0.2.0
description:
  - Runs on the controller. Its result is the input of M(gpufleet.stack.toolkit_install).
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  facts: {description: "The C(gpu_facts) from M(gpufleet.stack.gpu_facts).", type: dict, required: true}
  installers:
    description: C(location) and C(sha256) of the toolkit's and the kernels' installers, under Huawei's names for them.
    type: list
    elements: dict
    default: []
  version: {description: The version that the stacks were planned for., type: str}
  conda_channel: {description: A mirror of conda-forge., type: str}
  lock_dir: {description: The controller's lock folder., type: path}
attributes:
  check_mode: {description: Reads a lock that exists and makes none., support: full}
"""

EXAMPLES = """
- name: Plan CANN
  gpufleet.stack.select_cann:
    facts: "{{ ansible_facts.gpu_facts }}"
    installers: [{location: /srv/Ascend-cann-toolkit_8.5.0_linux-aarch64.run}]
"""

RETURN = """
plan: {description: "C(name), C(version) and C(source) (C(installers) or C(existing)).", returned: success, type: dict}
lock: {description: The Python and compiler that the installers need., returned: success, type: dict}
sources: {description: The addresses to install from., returned: success, type: dict}
"""
