"""List, roll back, collect or remove the generations of environments."""

from __future__ import annotations

DOCUMENTATION = """
module: env_generations
short_description: List an environment's generations, return to an earlier one, or remove those that are not needed
version_added: 0.3.0
description:
  - Needs no network. A generation that is in use is never removed, nor is anything that gpufleet did not make.
  - After a rollback, M(gpufleet.stack.python_env) refuses the very plan that was left.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  action:
    description: C(gc) keeps the live generation, the previous one and any in use. C(remove) keeps none.
    type: str
    default: history
    choices: [history, rollback, gc, remove]
  names:
    description: The environments. By default all; C(rollback) then needs there to be one, and C(remove) needs names.
    type: list
    elements: str
    default: []
  generation: {description: "For C(rollback), its number. By default the one that was live before.", type: int}
  with_additions:
    description: Also delete generations that hold packages or files added by hand. Otherwise C(gc) keeps those, unless
      the live one has the same, and C(remove) fails.
    type: bool
    default: false
    version_added: 0.5.0
  modulefiles: {description: "As for M(gpufleet.stack.env_publish), whose file follows or goes.", type: path}
  kernels: {description: The same., type: path, default: ~/.local/share/jupyter/kernels}
  prefix: {description: The folder for environments., type: path, default: ~/.local/share/gpufleet}
attributes:
  check_mode: {description: Reports what it would do., support: full}
"""

EXAMPLES = """
- name: Return to the previous verl
  gpufleet.stack.env_generations:
    action: rollback
    names: [verl]
"""

RETURN = """
generations:
  description:
    - By environment, newest first, the C(generation), C(path), C(built), C(live), C(previous), C(in_use) and C(pins) of
      each, and in C(changes) what differs from the one before it.
    - C(bytes) is its size, and C(own_bytes) the part that is not shared. Each of C(users) has a C(name) and C(pids).
  returned: success
  type: dict
switched: {description: "By environment, the folder that became live.", returned: success, type: dict}
removed: {description: The files and folders that went., returned: success, type: list, elements: str}
additions:
  description: By generation, what was added to it by hand. One that is not in RV(removed) was kept for that reason.
  returned: success
  type: dict
  version_added: 0.5.0
"""

from contextlib import nullcontext, suppress
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import HostError
from ..module_utils.common.schema import Values
from ..module_utils.envs import generations, publishing
from ..module_utils.prefix.store import DEFAULT_PREFIX, Store


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "action": {"type": "str", "default": "history", "choices": ["history", "rollback", "gc", "remove"]},
            "names": {"type": "list", "elements": "str", "default": []},
            "generation": {"type": "int"},
            "with_additions": {"type": "bool", "default": False},
            "modulefiles": {"type": "path"},
            "kernels": {"type": "path", "default": "~/.local/share/jupyter/kernels"},
            "prefix": {"type": "path", "default": DEFAULT_PREFIX},
        },
        supports_check_mode=True,
    )
    result: Values = {"generations": {}, "switched": {}, "removed": [], "additions": {}}
    try:
        store = Store(module.params["prefix"])
        for name in _names(store, module.params):
            reading = module.check_mode or module.params["action"] == "history"
            with nullcontext() if reading else store.exclusive(name):
                _act(store, name, module.params, module.check_mode, result)
            result["generations"][name] = generations.history(store, name)
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error), **result)
    module.exit_json(changed=bool(result["switched"] or result["removed"]), **result)


def _names(store: Store, params: Values) -> list[str]:
    names, action, present = params["names"], params["action"], store.all_names()
    there = f"{store.root} has {', '.join(present) or 'none'}"
    if not names and (action == "remove" or (action == "rollback" and len(present) != 1)):
        raise HostError(f"name the environment for {action}; {there}")
    known = [name for name in names if store.linked(name) or name in present]
    if action != "remove" and (absent := [name for name in names if name not in known]):
        raise HostError(f"there is no environment {absent[0]!r}; {there}")
    return known if names else present


def _act(store: Store, name: str, params: Values, check_mode: bool, result: Values) -> None:
    modulefile = params["modulefiles"] and publishing.modulefile_path(params["modulefiles"], name)
    going: list[Path] = []
    if params["action"] == "gc":
        spare = generations.spare(store, name)
        going = generations.collect(store, name, check_mode, params["with_additions"])
        result["additions"].update({str(path): added for path, added in spare.items() if added})
    elif params["action"] == "remove":
        kernel = publishing.kernel_path(params["kernels"], name)
        owned = generations.owned(store, name)
        going = generations.remove(store, name, check_mode, params["with_additions"])
        result["additions"].update({str(path): added for path, added in owned.items() if added})
        going += [path for path in (modulefile, kernel) if path and publishing.withdraw(path, store, check_mode)]
        with suppress(OSError):
            if kernel in going and not check_mode:
                kernel.parent.rmdir()
    elif params["action"] == "rollback" and (
        target := generations.roll_back(store, name, params["generation"], check_mode)
    ):
        result["switched"][name] = str(target)
        if modulefile:
            publishing.place_secrets(target, check_mode)
            publishing.place_modulefile(modulefile, store, name, target, check_mode)
    result["removed"] += map(str, going)


if __name__ == "__main__":
    main()
