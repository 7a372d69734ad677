"""Offer an environment to other people."""

from __future__ import annotations

DOCUMENTATION = """
module: env_publish
short_description: Share an environment with a Unix group, and give it an Lmod module file and a Jupyter kernel
version_added: 0.2.0
description:
  - What gpufleet did not make is never replaced, and keeps its group and mode.
  - If the user has joined the group since the SSH connection began, a new connection is made.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  name: {description: The environment., type: str, required: true}
  group: {description: A group that may read and run it. Only its owner may change it., type: str}
  modulefiles: {description: A folder on C(MODULEPATH). It gets C(gpufleet/NAME.lua)., type: path}
  kernels: {description: "A folder of Jupyter kernels. It gets C(gpufleet-NAME), which needs ipykernel.", type: path}
  check_only:
    description: Only fail if it could not be published. The environment need not exist yet.
    type: bool
    default: false
    version_added: 0.5.0
  prefix: {description: The folder for environments., type: path, default: ~/.local/share/gpufleet}
attributes:
  check_mode: {description: Reports whether it would change., support: full}
"""

EXAMPLES = """
- name: Share verl
  gpufleet.stack.env_publish:
    name: verl
    group: lab
    modulefiles: /opt/modulefiles
    prefix: /opt/gpufleet
"""

RETURN = """
files: {description: The module file and the kernel., returned: success, type: list, elements: str}
stale_login: {description: The user must log in again to be in the group., returned: failure, type: bool}
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import HostError
from ..module_utils.common.schema import Values
from ..module_utils.envs import group_access, publishing
from ..module_utils.prefix.store import DEFAULT_PREFIX, Store


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "name": {"type": "str", "required": True},
            "group": {"type": "str"},
            "modulefiles": {"type": "path"},
            "kernels": {"type": "path"},
            "check_only": {"type": "bool", "default": False},
            "prefix": {"type": "path", "default": DEFAULT_PREFIX},
        },
        supports_check_mode=True,
    )
    try:
        module.exit_json(**_publish(module.params, module.check_mode))
    except (HostError, OSError) as error:
        module.fail_json(
            msg=f"{module.params['name']}: {error}", stale_login=isinstance(error, group_access.StaleLogin)
        )


def _publish(params: Values, check_mode: bool) -> Values:
    store, name, group = Store(params["prefix"]), params["name"], params["group"]
    modulefile = publishing.modulefile_path(params["modulefiles"], name) if params["modulefiles"] else None
    kernel = publishing.kernel_path(params["kernels"], name) if params["kernels"] else None
    files = [path for path in (modulefile, kernel) if path]
    _check(store, group, files, check_mode)
    if params["check_only"]:
        return {"changed": False, "files": list(map(str, files))}
    generation = store.live(name)
    if generation is None:
        if check_mode:
            return {"changed": True, "files": []}
        raise HostError("it is not installed; run its role first")
    changes = []
    if modulefile:
        changes.append(publishing.place_secrets(generation, check_mode))
    if group:
        changes.append(group_access.share(store, generation, group, check_mode))
    if modulefile:
        changes.append(publishing.place_modulefile(modulefile, store, name, generation, check_mode))
    if kernel:
        changes.append(publishing.place(kernel, publishing.kernel(name, store.link(name)), check_mode))
    return {"changed": any(changes), "files": list(map(str, files))}


def _check(store: Store, group: str | None, files: list[Path], check_mode: bool) -> None:
    for path in files:
        publishing.require_own(path)
    if group:
        group_access.require_membership(group)
        group_access.require_way_in(store, group)
        if not check_mode:
            group_access.make_way(store)


if __name__ == "__main__":
    main()
