"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: select_toolkit
short_description: Plan and lock a CUDA toolkit, or the cuDNN for one
version_added: 0.1.0
description: Runs on the controller. The result is input for M(gpufleet.stack.toolkit_install).
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  facts: {description: "The C(gpu_facts) from M(gpufleet.stack.gpu_facts).", type: dict, required: true}
  gpus: {description: GPUs to plan for in place of the probed ones., type: list, elements: str}
  version: {description: "The toolkit's version; with O(cuda), cuDNN's or C(auto).", type: str, required: true}
  cuda: {description: Plan the cuDNN for this toolkit version., type: str}
  source: {description: As in the roles C(cuda_toolkit) and C(cudnn)., type: str, default: auto}
  libraries: {description: Include the libraries whose headers torch needs., type: bool, default: true}
  runfiles: {description: "C(version), C(location) and C(sha256) of each.", type: list, elements: dict, default: []}
  archive: {description: cuDNN's archive as a URL or a path on the host., type: str}
  archive_sha256: {description: Its checksum., type: str}
  lock: {description: Whether to find or make the lock. A removal needs none., type: bool, default: true}
  conda_channel: {description: A mirror of conda-forge., type: str}
  nvidia_url: {description: A mirror of NVIDIA's C(compute) folder., type: str}
  lock_dir: {description: The controller's lock folder., type: path}
attributes:
  check_mode: {description: Reads a lock that exists and makes none., support: full}
"""

EXAMPLES = """
- name: Plan CUDA 12.4
  gpufleet.stack.select_toolkit:
    facts: "{{ ansible_facts.gpu_facts }}"
    version: "12.4"
"""

RETURN = """
plan: {description: "C(name), C(version), C(source) and what installing it needs.", returned: success, type: dict}
lock: {description: The hashes of its parts. Null where there are none to lock., returned: success, type: dict}
sources: {description: The C(conda) and C(nvidia) addresses., returned: success, type: dict}
"""
