"""Run a command in an environment."""

from __future__ import annotations

DOCUMENTATION = """
module: env_run
short_description: Run a command in an environment, with its variables and without a shell
version_added: 0.2.0
description:
  - The command runs in the user's home folder, with no input.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  name: {description: The environment., type: str, required: true}
  argv: {description: The program and its arguments., type: list, elements: str, required: true}
  prefix: {description: The folder for environments., type: path, default: ~/.local/share/gpufleet}
attributes:
  check_mode: {description: Skipped., support: none}
"""

EXAMPLES = """
- name: Fetch the model and convert the data
  gpufleet.stack.env_run:
    name: verl
    argv: [gpufleet-verl-gsm8k, grpo, --dry-run]
"""

RETURN = """
rc: {description: The exit status., returned: once it ran, type: int}
output: {description: "Its output and errors, mixed; the last million characters.", returned: once it ran, type: str}
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import HostError
from ..module_utils.common.process import clean_environment, run
from ..module_utils.envs.entering import command_in
from ..module_utils.prefix.store import DEFAULT_PREFIX, Store


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "name": {"type": "str", "required": True},
            "argv": {"type": "list", "elements": "str", "required": True},
            "prefix": {"type": "path", "default": DEFAULT_PREFIX},
        },
    )
    try:
        command = command_in(Store(module.params["prefix"]), module.params["name"], module.params["argv"])
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    result = run(command, env=clean_environment(), cwd=Path.home())
    values = {"changed": True, "rc": result.code, "output": result.output[-1_000_000:]}
    if result.code != 0:
        module.fail_json(msg=f"the command ended with status {result.code}", **values)
    module.exit_json(**values)


if __name__ == "__main__":
    main()
