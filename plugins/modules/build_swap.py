"""Temporary swap for a build."""

from __future__ import annotations

DOCUMENTATION = """
module: build_swap
short_description: Turn a temporary swap file on, or off and away
version_added: 0.1.0
description: The file is never put in C(/etc/fstab), and is removed again if it cannot be turned on. Needs root.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  size_gib: {description: Its size. 0 removes it., type: int, required: true}
  folder: {description: Where the file C(gpufleet-build.swap) goes., type: path, default: /var/lib/gpufleet}
attributes:
  check_mode: {description: Reports whether it would change., support: full}
"""

EXAMPLES = """
- name: Add swap
  gpufleet.stack.build_swap:
    size_gib: 16
  become: true
"""

RETURN = """
path: {description: The file., returned: success, type: str}
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import HostError
from ..module_utils.extensions import swap


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "size_gib": {"type": "int", "required": True},
            "folder": {"type": "path", "default": "/var/lib/gpufleet"},
        },
        supports_check_mode=True,
    )
    path, size = Path(module.params["folder"], "gpufleet-build.swap"), module.params["size_gib"]
    changed = bool(size) or path.exists()
    try:
        if not module.check_mode:
            swap.remove(path)  # also one that a killed run left
            if size:
                swap.add(path, size << 10)
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=changed, path=str(path))


if __name__ == "__main__":
    main()
