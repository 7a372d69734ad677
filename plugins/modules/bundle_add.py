"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: bundle_add
short_description: Add a Python and the driver's packages to the bundle, for C(gpufleet bundle)
version_added: 0.5.0
description: Runs on the controller, and only under that command.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  driver_plan: {description: From M(gpufleet.stack.select_driver)., type: dict}
  kernel: {description: The kernel to build for in place of the running one., type: str}
attributes:
  check_mode: {description: Fetches as it does otherwise., support: none}
"""

EXAMPLES = """
- name: Gather a Python and the driver
  gpufleet.stack.bundle_add:
    driver_plan: "{{ gpufleet_plan.driver_plan }}"
"""

RETURN = """
files: {description: What was added., returned: success, type: list, elements: str}
"""
