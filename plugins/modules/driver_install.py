"""Carry out a driver plan."""

from __future__ import annotations

DOCUMENTATION = """
module: driver_install
short_description: Install or remove the NVIDIA driver that was planned
version_added: 0.1.0
description:
  - Handles repositories, kernel headers, DKMS, nouveau, persistence, Fabric Manager and holds. It never reboots.
  - Refuses before any change under Secure Boot with no enrolled key, over a driver of the other kind (runfile or
    packages), while jobs use the GPU, and where removing the old driver would remove other software.
  - Previews every package transaction, and runs none that brings a kernel or removes other software.
  - Needs root.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  plan: {description: "The C(driver_plan) from M(gpufleet.stack.select_driver).", type: dict, required: true}
  kernel: {description: "The kernel to build for in place of the running one, as when making an image.", type: str}
  drained_later: {description: "In check mode, do not count running jobs as a refusal.", type: bool, default: false}
  require_idle: {description: "Only refuse if jobs use the GPU, as before a reboot.", type: bool, default: false}
  require_working:
    description: Only start the services, and fail unless they run and the next kernel has a module.
    type: bool
    default: false
  supply: {description: "Mirrors, logins and delivered files. The action plugin supplies it.", type: str}
attributes:
  check_mode: {description: "Reports the steps, and any refusal.", support: full}
  diff_mode: {description: Shows the driver's packages and the steps., support: full}
"""

EXAMPLES = """
- name: Install the driver
  gpufleet.stack.driver_install:
    plan: "{{ planned.driver_plan }}"
  become: true
"""

RETURN = """
steps: {description: What was or would be done., returned: success, type: list, elements: str}
reboot_required: {description: Whether the running driver is not the one on disk., returned: success, type: bool}
unfinished: {description: Whether it must run again after the reboot., returned: after an install, type: bool}
refused: {description: True when a guard stopped it before any change., returned: on refusal, type: bool}
"""

import os
from contextlib import nullcontext

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import HostError
from ..module_utils.common.locking import install_lock
from ..module_utils.common.process import path_with_sbin
from ..module_utils.fetch.delivery import supplied
from ..module_utils.packages.mirrors import SYSTEM_TURN, viewed
from ..module_utils.vendors.nvidia.driver_install import Installer
from ..module_utils.vendors.nvidia.driver_preflight import busy, refusals


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "plan": {"type": "dict", "required": True},
            "kernel": {"type": "str"},
            "drained_later": {"type": "bool", "default": False},
            "require_idle": {"type": "bool", "default": False},
            "require_working": {"type": "bool", "default": False},
            "supply": {"type": "str", "no_log": True},
        },
        supports_check_mode=True,
    )
    plan = module.params["plan"]
    if plan["action"] not in ("install", "remove"):
        module.exit_json(changed=False, steps=[], reboot_required=False)
    if os.geteuid() != 0:
        module.fail_json(msg="the driver needs root; allow privilege escalation, or set nvidia_driver_state: ignore")
    os.environ["PATH"] = path_with_sbin()
    os.umask(0o022)
    try:
        with nullcontext() if module.check_mode else install_lock(SYSTEM_TURN):
            _converge(module)
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))


def _converge(module: AnsibleModule) -> None:
    plan = module.params["plan"]
    installer = Installer(plan, module.params["kernel"])
    if module.params["require_idle"]:
        for reason in busy(installer.root):
            module.fail_json(msg=f"refused to reboot: {reason}.", refused=True)
        module.exit_json(changed=False, steps=[], reboot_required=installer.reboot_required())
    if module.params["require_working"]:
        if plan["action"] == "install" and not module.check_mode:
            installer.require_working()
        module.exit_json(changed=False, steps=[], reboot_required=installer.reboot_required())
    before, steps = installer.present(), installer.pending()
    if steps and not plan.get("repair"):  # a repair changes no driver that a job could be using
        drained = module.check_mode and module.params["drained_later"]
        reasons = [
            *refusals(installer.root, plan.get("source"), sorted(before), drained),
            *installer.removal_refusals(),
        ]
        if reasons:
            module.fail_json(msg=f"refused, with nothing changed: {'. Also, '.join(reasons)}.", refused=True)
    if steps and not module.check_mode:
        with supplied(module) as supply, viewed(installer.root, supply) as installer.manager.view:
            if plan["action"] == "install":
                installer.install()
            else:
                installer.remove()
        installer.manager.view = None  # its folder is gone
    after = {"steps": steps} if module.check_mode else installer.present()
    module.exit_json(
        changed=bool(steps),
        steps=steps,
        reboot_required=installer.reboot_required(),
        unfinished=not installer.is_finished(),
        diff={"before": before, "after": after if steps else before},
    )


if __name__ == "__main__":
    main()
