"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: bundle_self
short_description: Fetch a Python and gpufleet's own dependencies, for C(gpufleet bundle)
version_added: 0.3.0
description: Runs on the controller, and only under that command.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  request: {description: "What to resolve, as in a lock.", type: dict, required: true}
attributes:
  check_mode: {description: Fetches as it does otherwise., support: none}
"""

EXAMPLES = """
- name: Gather gpufleet's own dependencies
  gpufleet.stack.bundle_self:
    request: "{{ __gpufleet_own }}"
"""

RETURN = """
files: {description: The paths of the C(conda) packages and C(wheels) in the cache., returned: success, type: dict}
"""
