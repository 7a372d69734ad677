"""Put the secrets back into a plan."""

DOCUMENTATION = """
name: whole_plan
short_description: Give the plan in a result of select_pins, with the values that hide_secrets left out
version_added: 0.5.0
description: It works only in the run that made the result. Set C(no_log) on a task that would print what it gives.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  _input: {description: The registered result of M(gpufleet.stack.select_pins)., type: dict, required: true}
"""

EXAMPLES = """
- name: Keep the plan
  ansible.builtin.set_fact:
    plan: "{{ planned | gpufleet.stack.whole_plan }}"
  no_log: true
"""

RETURN = """
_value: {description: The plan. It is empty if the task made none., type: dict}
"""

from collections.abc import Callable

from ..plugin_utils.solver.plan_secrets import whole_plan


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"whole_plan": whole_plan}
