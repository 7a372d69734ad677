"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: assume_facts
short_description: Take a host's facts from a saved probe or a declaration, for C(gpufleet bundle)
version_added: 0.3.0
description: Runs on the controller, and only under that command. A saved probe wins over a declaration.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  gpus: {description: Models or compute capabilities., type: list, elements: str}
  driver: {description: The driver that the host has. Without one it has none., type: str}
  os: {description: Such as C(debian12)., type: str}
  machine: {description: C(x86_64) or C(aarch64)., type: str}
attributes:
  check_mode: {description: Changes nothing., support: full}
"""

EXAMPLES = """
- name: Assume a P40
  gpufleet.stack.assume_facts:
    gpus: [P40]
    os: debian12
"""

RETURN = """
facts: {description: "As much of C(gpu_facts) as plans need.", returned: success, type: dict}
"""
