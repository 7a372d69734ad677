"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: stack_lock
short_description: Find or make the hashed lock of one planned stack
version_added: 0.1.0
description:
  - Runs on the controller, which needs the Python packages C(uv) and C(py-rattler).
  - Hosts with the same plan share one lock. A lock that exists is never resolved again.
  - Also records the host's pins, so that later plans keep them.
author: [gpufleet maintainers]
options:
  name: {description: The stack's name., type: str, required: true}
  stack: {description: "The stack's part of the plan, from M(gpufleet.stack.select_pins).", type: dict, required: true}
  conda_channel: {description: A mirror of conda-forge., type: str, default: conda-forge}
  pypi_index: {description: A mirror of PyPI., type: str}
  pytorch_index: {description: A mirror of PyTorch's index., type: str}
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
lock: {description: The lock. Null in check mode when there is none yet., returned: success, type: dict}
path: {description: Its file on the controller., returned: success, type: str}
patch: {description: "The text of the stack's patch, or null.", returned: success, type: str}
sources: {description: "The C(conda), C(pypi) and C(pytorch) addresses to install from.", returned: success, type: dict}
"""
