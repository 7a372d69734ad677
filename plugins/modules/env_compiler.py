"""Give an environment a compiler for torch.compile and Triton."""

from __future__ import annotations

DOCUMENTATION = """
module: env_compiler
short_description: Give an environment the compilers that torch.compile and Triton call when a job runs
version_added: 0.5.0
description:
  - Tries the C and C++ compilers that a job would find. Where one is missing or too old, it installs conda-forge's gcc
    in C(PREFIX/toolkits), with no root, and the environment's Python then sets E(CC) or E(CXX) to it.
  - M(gpufleet.stack.env_verify) runs C(torch.compile) in each environment that this module has prepared.
  - It skips Docker stacks, other vendors' accelerators, and torch before 2.0.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  stack: {description: "The stack's part of the plan, from M(gpufleet.stack.select_pins).", type: dict, required: true}
  built: {description: The result of M(gpufleet.stack.python_env)., type: dict, required: true}
  mode:
    description:
      - V(auto) prepares new generations, and installs gcc only where the host's compilers will not do.
      - V(always) also prepares a live generation, and installs gcc in any case. V(never) undoes the preparation.
    type: str
    default: auto
    choices: [auto, always, never]
  prefix: {description: The folder for environments and toolkits., type: path, default: ~/.local/share/gpufleet}
  toolkit: {description: The name and version of gcc's folder. The action plugin supplies it., type: dict}
  lock: {description: Its conda packages. The action plugin supplies them., type: dict}
  supply: {description: "Mirrors, logins and delivered files. The action plugin supplies it.", type: str}
attributes:
  check_mode: {description: Reports whether a generation that exists would change., support: full}
"""

EXAMPLES = """
- name: Provide a compiler
  gpufleet.stack.env_compiler:
    stack: "{{ planned.plan.stacks.pytorch }}"
    built: "{{ built }}"
"""

RETURN = """
needs_gcc:
  description: Whether gcc is wanted and could not be locked. A warning then says why.
  returned: success
  type: bool
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import HostError
from ..module_utils.fetch.delivery import supplied
from ..module_utils.prefix import compiler, toolkits
from ..module_utils.prefix.store import DEFAULT_PREFIX, Store


def converge(module: AnsibleModule) -> dict[str, bool]:
    params = module.params
    generation, python = Path(params["built"]["generation"]), params["stack"]["pins"]["python"]
    if params["mode"] == "never":
        return {"changed": compiler.withdraw(generation, python, module.check_mode)}
    if not (params["mode"] == "always" or params["built"]["staged"] or compiler.is_provided(generation)):
        return {"changed": False}
    store = Store(params["prefix"])
    unusable, installed = compiler.unusable_on_host(generation), False
    folder = generation / "bin"  # a stack that is compiled from source has a gcc of its own
    if not (folder / "g++").exists() or not compiler.works(folder):
        folder = toolkits.folder_of(store, params["toolkit"]["name"]) / "tools/bin"
        if (unusable or params["mode"] == "always") and not toolkits.has_gcc(store, params["toolkit"]["name"]):
            if module.check_mode or not params["lock"]:
                return {"changed": module.check_mode, "needs_gcc": not module.check_mode}
            with supplied(module) as supply, store.exclusive(params["toolkit"]["name"]):
                if not toolkits.has_gcc(store, params["toolkit"]["name"]):  # another run may have just done it
                    toolkits.install(store, params["toolkit"], params["lock"], supply, toolkits.require_working_gcc)
            installed = True
    written = compiler.provide(compiler.files(generation, python, folder, unusable), module.check_mode)
    return {"changed": installed or written}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "stack": {"type": "dict", "required": True},
            "built": {"type": "dict", "required": True},
            "mode": {"type": "str", "default": "auto", "choices": ["auto", "always", "never"]},
            "prefix": {"type": "path", "default": DEFAULT_PREFIX},
            "toolkit": {"type": "dict"},
            "lock": {"type": "dict"},
            "supply": {"type": "str", "no_log": True},
        },
        supports_check_mode=True,
    )
    try:
        result = converge(module)
    except (HostError, OSError) as error:
        module.fail_json(msg=f"the compiler for torch.compile: {error}")
    module.exit_json(**{"needs_gcc": False, **result})


if __name__ == "__main__":
    main()
