"""Collect facts on Python environments, for the doctor."""

from __future__ import annotations

DOCUMENTATION = """
module: env_facts
short_description: Collect what bears on the health of a host's torch environments
version_added: 0.1.0
description:
  - Lists an environment's packages, imports its torch, and tries to load each extension that links to torch.
    M(gpufleet.stack.diagnose) judges the result.
  - It needs no root, changes nothing, and puts no work on a GPU.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  python:
    description: An interpreter or an environment's folder, which gpufleet need not have made. Without it, each
      environment in the prefix and the first Python on C(PATH) that has torch.
    type: path
  prefix: {description: The folder for environments., type: path, default: ~/.local/share/gpufleet}
  timeout: {description: Seconds for each run of an interpreter or a compiler., type: float, default: 180}
attributes:
  check_mode: {description: Runs in check mode as it does otherwise., support: full}
"""

EXAMPLES = """
- name: Collect the facts of a conda environment
  gpufleet.stack.env_facts:
    python: /opt/conda/envs/train
"""

RETURN = """
environments:
  description: For each, its C(name), C(python), C(packages) and C(torch). With torch also C(extensions), C(nvcc),
    C(gcc) and C(twins), the libraries that have a namesake on C(LD_LIBRARY_PATH).
  returned: success
  type: list
  elements: dict
driver_libraries: {description: "The release of each driver library, by file.", returned: success, type: dict}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.checks import env_facts
from ..module_utils.common.errors import HostError
from ..module_utils.prefix.store import DEFAULT_PREFIX


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "python": {"type": "path"},
            "prefix": {"type": "path", "default": DEFAULT_PREFIX},
            "timeout": {"type": "float", "default": 180},
        },
        supports_check_mode=True,
    )
    try:
        found = env_facts.environments(*(module.params[key] for key in ("python", "prefix", "timeout")))
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error), invalid=isinstance(error, HostError))
    module.exit_json(changed=False, environments=found, driver_libraries=env_facts.driver_libraries())


if __name__ == "__main__":
    main()
