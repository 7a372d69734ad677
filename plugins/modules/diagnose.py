"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: diagnose
short_description: Find the faults of a host and its environments, each with its cause and fix
version_added: 0.1.0
description: Runs on the controller and changes nothing. A finding does not fail the task.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  facts: {description: "The C(gpu_facts) from M(gpufleet.stack.gpu_facts).", type: dict, required: true}
  environments: {description: "From M(gpufleet.stack.env_facts).", type: list, elements: dict, default: []}
  driver_libraries: {description: "From M(gpufleet.stack.env_facts).", type: dict, default: {}}
  gpus: {description: "Declared GPUs, in place of the probed ones.", type: list, elements: str}
  driver: {description: A declared driver version., type: str}
  sources: {description: Where a fix may take torch from., type: raw, default: [pypi, pytorch]}
  host_only:
    description: Return the findings as RV(host_findings), and do not warn that no environment was examined.
    type: bool
    default: false
    version_added: 0.5.0
attributes:
  check_mode: {description: Runs in check mode as it does otherwise., support: full}
"""

EXAMPLES = """
- name: Judge the host alone
  gpufleet.stack.diagnose:
    facts: "{{ ansible_facts.gpu_facts }}"
  register: examined
  failed_when: examined.findings | length > 0
"""

RETURN = """
findings:
  description: C(kind), C(evidence), C(cause) and C(fix) of each, root causes first; C(environment) if it is in one.
  returned: unless O(host_only)
  type: list
  elements: dict
host_findings: {description: The same., returned: with O(host_only), type: list, elements: dict}
summary: {description: The same as lines of text., returned: success, type: list, elements: str}
"""
