"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: stack_lock
short_description: Find or make the hashed lock of one planned stack
version_added: 0.1.0
description:
  - Runs on the controller, which needs the Python packages C(uv) and C(py-rattler).
  - Hosts with the same plan share one lock. A lock that exists is never resolved again.
  - Also records the host's pins, so that later plans keep them.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  name: {description: The environment's name., type: str, required: true}
  stack: {description: "The stack's part of the plan, from M(gpufleet.stack.select_pins).", type: dict, required: true}
  conda_channel: {description: A mirror of conda-forge., type: str}
  pypi_index: {description: A mirror of PyPI., type: str}
  pytorch_index: {description: A mirror of PyTorch's index., type: str}
  kernels:
    description: More kernels to build ahead of time, where the stack offers a choice.
    type: list
    elements: str
    default: []
  export: {description: "C(requirements), C(conda) or C(dockerfile), to get the plan in that form.", type: str}
  base: {description: The Dockerfile's base image., type: str}
  installed:
    description:
      - Whether the host has this environment, as M(gpufleet.stack.gpu_facts) tells.
      - If so, a lock that the controller has lost is restored from the host's copy. Only then is the host contacted.
    type: bool
    default: false
    version_added: 0.5.0
  prefix: {description: The host's folder for environments., type: str, default: ~/.local/share/gpufleet}
attributes:
  check_mode: {description: Reads a lock that exists and makes none., support: full}
"""

EXAMPLES = """
- name: Lock
  gpufleet.stack.stack_lock:
    name: verl
    stack: "{{ planned.plan.stacks.verl }}"
  register: locked
"""

RETURN = """
toolkit:
  description: The C(role) and C(version) of the toolkit that the environment needs when it runs, or null.
  returned: success
  type: dict
  version_added: 0.5.0
lock: {description: The lock. Null in check mode when there is none yet., returned: success, type: dict}
path: {description: Its file on the controller., returned: success, type: str}
patch: {description: "The text of the stack's patch, or null.", returned: success, type: str}
files: {description: "The launchers, as text by path below the environment.", returned: success, type: dict}
builds: {description: "For each extension, options of M(gpufleet.stack.cuda_wheel).", returned: success, type: list}
export:
  description: C(name), C(left_out) and C(text), which is null without O(export) or a stack with C(docker).
  returned: success
  type: dict
notices: {description: What was restored or could not be., returned: success, type: list, elements: str}
sources: {description: "The C(conda), C(pypi) and C(pytorch) addresses to install from.", returned: success, type: dict}
"""
