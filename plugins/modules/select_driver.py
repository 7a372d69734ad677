"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: select_driver
short_description: Decide whether a host keeps its NVIDIA driver, or which one it gets
version_added: 0.1.0
description:
  - Runs on the controller and changes nothing. The branch and kernel module follow from the GPUs.
  - The options after O(gpus) are the variables of the role C(nvidia_driver), which describes them.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  facts: {description: "The C(gpu_facts) from M(gpufleet.stack.gpu_facts).", type: dict, required: true}
  gpus: {description: GPUs to plan for in place of the probed ones., type: list, elements: str}
  state: {description: "C(present), C(absent) or C(ignore).", type: str, default: present}
  change: {description: Whether a driver that is there may be replaced., type: bool, default: false}
  source: {description: "C(auto), C(distribution), C(nvidia) or C(runfile).", type: str, default: auto}
  branch: {description: The branch., type: int}
  kernel_module: {description: "C(auto), C(open) or C(proprietary).", type: str, default: auto}
  fabric_manager: {description: Overrides the detection of NVSwitches., type: bool}
  runfile: {description: A URL or a path on the host., type: str}
  runfile_sha256: {description: Its checksum., type: str}
  nvidia_url: {description: A mirror of NVIDIA's C(compute) folder., type: str}
  update: {description: Whether gpufleet's own driver moves to its branch's newest release., type: bool, default: false}
  peermem: {description: Whether to load C(nvidia-peermem)., type: bool, default: false}
  imex: {description: Whether to install IMEX., type: bool, default: false}
  reboot: {description: Whether the host may be rebooted. It decides the plan's C(rollout)., type: bool, default: false}
attributes:
  check_mode: {description: Runs in check mode as it does otherwise., support: full}
"""

EXAMPLES = """
- name: Plan the driver
  gpufleet.stack.select_driver:
    facts: "{{ ansible_facts.gpu_facts }}"
"""

RETURN = """
driver_plan:
  description:
    - C(action) (none, keep, install or remove), C(reason), C(branch), C(kernel_module) and C(conflicts).
    - Where they apply, C(warnings), C(update_to), and C(repair) for an install that only builds a missing module or
      starts a failed service.
  returned: success
  type: dict
"""
