"""This host's share of an all-reduce."""

from __future__ import annotations

DOCUMENTATION = """
module: env_allreduce
short_description: Run an all-reduce across a host's GPUs or a group, and report its bandwidth or the pairs that hang
version_added: 0.1.0
description:
  - Uses NCCL on every free GPU where all members were verified on a GPU, else Gloo with one process for each host.
  - For a group, every member must run it at the same time with the same O(members), so start it with C(async).
  - After a failure, pairs are tried in rounds. That takes up to eight times O(timeout) in all.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  host: {description: This host's name among the members., type: str, required: true}
  members:
    description: C(name), C(address) and C(verification) (from M(gpufleet.stack.env_verify)) of each host.
    type: list
    elements: dict
    required: true
  program: {description: The worker's source. The role C(gpu_verify) supplies it., type: str, required: true}
  port: {description: The first of the TCP ports that the ranks meet on., type: int, default: 29600}
  timeout: {description: Seconds for one attempt., type: float, default: 60}
attributes:
  check_mode: {description: Skipped., support: none}
"""

EXAMPLES = """
- name: Run the all-reduces
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_verify
  vars:
    gpu_verify_allreduce: true
"""

RETURN = """
allreduce:
  description: C(scope), C(status), C(detail), C(backend), C(ranks), C(bus_gb_s) and C(bad_pairs). Null with one rank.
  returned: always
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.checks.allreduce import run_for_members
from ..module_utils.common.errors import HostError


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "host": {"type": "str", "required": True},
            "members": {"type": "list", "elements": "dict", "required": True},
            "program": {"type": "str", "required": True},
            "port": {"type": "int", "default": 29600},
            "timeout": {"type": "float", "default": 60},
        },
    )
    try:
        report = run_for_members(**module.params)
    except HostError as error:
        module.fail_json(msg=str(error), allreduce=None)
    if report and not report["ok"]:
        module.fail_json(msg=report["detail"], allreduce=report)
    module.exit_json(changed=False, allreduce=report)


if __name__ == "__main__":
    main()
