"""Install one CUDA toolkit or cuDNN release into the prefix."""

from __future__ import annotations

DOCUMENTATION = """
module: toolkit_install
short_description: Install a CUDA toolkit with its compiler, or a cuDNN release, beside the others
version_added: 0.1.0
description:
  - Installs into C(PREFIX/toolkits), with no root and no driver. A toolkit must compile a kernel to count as installed.
  - Nothing is put on any path. Source the folder's C(activate) to compile with it.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  plan: {description: "The C(plan) from M(gpufleet.stack.select_toolkit).", type: dict, required: true}
  lock: {description: Its C(lock)., type: dict}
  sources: {description: Its C(sources)., type: dict, required: true}
  state: {description: Whether it should be there., type: str, default: present, choices: [present, absent]}
  prefix: {description: The folder for toolkits and caches., type: path, default: ~/.local/share/gpufleet}
  supply: {description: "Mirrors, logins and delivered files. The action plugin supplies it.", type: str}
attributes:
  check_mode: {description: Reports whether it would change., support: full}
  diff_mode: {description: Shows the version and source., support: full}
"""

EXAMPLES = """
- name: Install the toolkit
  gpufleet.stack.toolkit_install:
    plan: "{{ planned.plan }}"
    lock: "{{ planned.lock }}"
    sources: "{{ planned.sources }}"
"""

RETURN = """
path: {description: "Its folder. A toolkit's CUDA_HOME is C(cuda) below it.", returned: success, type: str}
"""

import shutil

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import HostError
from ..module_utils.common.schema import Lock
from ..module_utils.fetch.delivery import supplied
from ..module_utils.prefix import toolkits
from ..module_utils.prefix.store import DEFAULT_PREFIX, Store
from ..module_utils.vendors.toolkit_fillers import filler_of


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "plan": {"type": "dict", "required": True},
            "lock": {"type": "dict"},
            "sources": {"type": "dict", "required": True},
            "state": {"type": "str", "default": "present", "choices": ["present", "absent"]},
            "prefix": {"type": "path", "default": DEFAULT_PREFIX},
            "supply": {"type": "str", "no_log": True},
        },
        supports_check_mode=True,
    )
    lock: Lock = module.params["lock"] or Lock()
    plan, present = module.params["plan"], module.params["state"] == "present"
    try:
        store = Store(module.params["prefix"])
        folder = toolkits.folder_of(store, plan["name"])
        record = toolkits.record_of(folder)
        changed = not toolkits.is_current(folder, plan, lock) if present else record is not None
        if changed and not module.check_mode:
            with supplied(module) as supply, store.exclusive(plan["name"]):
                # Another run, or another host of a shared prefix, may have just done it.
                changed = not toolkits.is_current(folder, plan, lock) if present else folder.exists()
                if changed and present:
                    toolkits.install(store, plan, lock, supply, filler_of(plan["name"]))
                elif changed:
                    shutil.rmtree(folder)
    except (HostError, OSError) as error:
        module.fail_json(msg=f"{plan['name']}: {error}")
    before, after = (
        {key: side[key] for key in ("version", "source")} if side else {} for side in (record, present and plan)
    )
    module.exit_json(changed=changed, path=str(folder), diff={"before": before, "after": after if changed else before})


if __name__ == "__main__":
    main()
