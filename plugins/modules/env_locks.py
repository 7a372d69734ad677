"""Read an environment's copies of its locks."""

from __future__ import annotations

DOCUMENTATION = """
module: env_locks
short_description: Read the copy of its lock that each generation keeps
version_added: 0.5.0
description:
  - M(gpufleet.stack.stack_lock) calls it when the controller has lost a lock. It changes nothing.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  name: {description: The environment., type: str, required: true}
  request: {description: "The C(install.lock_request) of its plan.", type: dict, required: true}
  prefix: {description: The folder for environments., type: path, default: ~/.local/share/gpufleet}
attributes:
  check_mode: {description: Runs in check mode as it does otherwise., support: full}
"""

EXAMPLES = """
- name: Read the lock that verl was built from
  gpufleet.stack.env_locks:
    name: verl
    request: "{{ gpufleet_plan.stacks.verl.install.lock_request }}"
"""

RETURN = """
live: {description: "The lock of the live generation, or null.", returned: success, type: dict}
fitting:
  description: The lock that answers O(request), from the live generation or else the newest that has one, or null.
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import HostError
from ..module_utils.envs import lock_copies
from ..module_utils.prefix.store import DEFAULT_PREFIX, Store


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "name": {"type": "str", "required": True},
            "request": {"type": "dict", "required": True},
            "prefix": {"type": "path", "default": DEFAULT_PREFIX},
        },
        supports_check_mode=True,
    )
    params = module.params
    try:
        live, fitting = lock_copies.copies(Store(params["prefix"]), params["name"], params["request"])
    except (HostError, OSError) as error:
        module.fail_json(msg=f"{params['name']}: {error}")
    module.exit_json(changed=False, live=live, fitting=fitting)


if __name__ == "__main__":
    main()
