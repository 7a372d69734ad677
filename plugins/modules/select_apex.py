"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: select_apex
short_description: Choose the Apex revision and extensions for a planned stack
version_added: 0.1.0
description: Runs on the controller and changes nothing. The result is input for M(gpufleet.stack.cuda_wheel).
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  stack: {description: The stack's part of the plan., type: dict, required: true}
  extensions: {description: Apex's names for them., type: list, elements: str, default: [cpp_ext, cuda_ext]}
  git: {description: Another repository., type: str}
  commit: {description: "A tag, branch or full commit in place of the one that fits torch.", type: str}
attributes:
  check_mode: {description: Runs in check mode as it does otherwise., support: full}
"""

EXAMPLES = """
- name: Plan Apex
  gpufleet.stack.select_apex:
    stack: "{{ gpufleet_plan.stacks.fairseq }}"
"""

RETURN = """
recipe: {description: The same as one value for the role C(cuda_extension)., returned: success, type: dict}
source: {description: C(git) and C(commit)., returned: success, type: dict}
switches: {description: The C(flag) and C(variable) of each extension., returned: success, type: list, elements: dict}
modules: {description: The modules that the wheel must hold., returned: success, type: list, elements: str}
left_out: {description: "The extensions that the GPUs cannot run, with the reasons.", returned: success, type: dict}
summary: {description: The same as lines of text., returned: success, type: list, elements: str}
"""
