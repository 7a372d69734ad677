"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: select_compiler
short_description: Lock the gcc for torch.compile, for C(gpufleet lock) and C(gpufleet bundle)
version_added: 0.5.0
description: Runs on the controller. Other runs lock gcc only when a host turns out to need it.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  stacks: {description: The plan's C(stacks)., type: dict, required: true}
  mode:
    description: As for M(gpufleet.stack.env_compiler).
    type: str
    default: auto
    choices: [auto, always, never]
attributes:
  check_mode: {description: Writes no lock., support: full}
"""

EXAMPLES = """
- name: Lock a compiler
  gpufleet.stack.select_compiler:
    stacks: "{{ gpufleet_plan.stacks }}"
"""

RETURN = """
toolkits: {description: The names of those that are locked., returned: success, type: list, elements: str}
"""
