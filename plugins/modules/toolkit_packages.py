"""Install a toolkit or cuDNN from NVIDIA's package repository."""

from __future__ import annotations

DOCUMENTATION = """
module: toolkit_packages
short_description: Install CUDA or cuDNN packages from NVIDIA's repository, and never a driver
version_added: 0.1.0
description:
  - Refuses a transaction that would bring a driver or a kernel, or remove other software.
  - Leaves C(/usr/local/cuda) as it was. Needs root.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  plan: {description: "The C(plan) from M(gpufleet.stack.select_toolkit).", type: dict, required: true}
  state: {description: Whether they should be there., type: str, default: present, choices: [present, absent]}
  supply: {description: "Mirrors, logins and delivered files. The action plugin supplies it.", type: str}
attributes:
  check_mode: {description: Reports whether it would change., support: full}
  diff_mode: {description: Shows the packages., support: full}
"""

EXAMPLES = """
- name: Install the packages
  gpufleet.stack.toolkit_packages:
    plan: "{{ planned.plan }}"
  become: true
"""

RETURN = """
packages: {description: The packages that were or would be changed., returned: success, type: list, elements: str}
"""

from contextlib import nullcontext

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import HostError
from ..module_utils.common.locking import install_lock
from ..module_utils.fetch.delivery import supplied
from ..module_utils.packages.managers import for_system
from ..module_utils.packages.mirrors import SYSTEM_TURN
from ..module_utils.vendors.nvidia import toolkit_packages


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "plan": {"type": "dict", "required": True},
            "state": {"type": "str", "default": "present", "choices": ["present", "absent"]},
            "supply": {"type": "str", "no_log": True},
        },
        supports_check_mode=True,
    )
    plan, present = module.params["plan"], module.params["state"] == "present"
    try:
        with supplied(module) as supply, nullcontext() if module.check_mode else install_lock(SYSTEM_TURN):
            manager = for_system(plan["system"])
            changes = toolkit_packages.converge(manager, plan["packages"], present, module.check_mode, supply)
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    listing = "".join(f"{change}\n" for change in changes)
    diff = {"before": "", "after": listing} if present else {"before": listing, "after": ""}
    module.exit_json(changed=bool(changes), packages=changes, diff=diff)


if __name__ == "__main__":
    main()
