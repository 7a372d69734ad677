"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: select_extensions
short_description: Lock the sources of an environment's compiled extensions
version_added: 0.5.0
description: Runs on the controller.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  stack: {description: The environment's part of the plan., type: dict, required: true}
  recipes:
    description: From M(gpufleet.stack.stack_lock) and M(gpufleet.stack.select_apex).
    type: list
    elements: dict
    required: true
  prebuilt: {description: "By extension, the wheels to try first. A bundle takes them.", type: dict, default: {}}
  cache_dir: {description: "The controller's cache. By default C(wheels) in C(gpufleet_cache_dir).", type: path}
attributes:
  check_mode: {description: Writes no lock., support: full}
"""

EXAMPLES = """
- name: Lock the extensions
  gpufleet.stack.select_extensions:
    stack: "{{ gpufleet_plan.stacks.verl }}"
    recipes: "{{ locked.builds }}"
"""

RETURN = """
cache_keys: {description: "By extension, its wheel's key in the cache.", returned: success, type: dict}
prebuilt:
  description: By extension, the wheels to try first. Those are O(prebuilt), or else the one that its makers publish.
  returned: success
  type: dict
needs_compile: {description: Whether the cache lacks any of the wheels., returned: success, type: bool}
"""
