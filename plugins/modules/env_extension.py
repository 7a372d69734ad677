"""Carry out one step of cuda_wheel on the host."""

from __future__ import annotations

DOCUMENTATION = """
module: env_extension
short_description: Carry out one step of C(cuda_wheel) on the host
version_added: 0.5.0
description: The action plugin M(gpufleet.stack.cuda_wheel) calls it. Use that one.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  step: {description: What to do., type: str, required: true, choices: [status, compile, install, remove]}
  name: {description: The extension., type: str, required: true}
  env: {description: The environment., type: str, required: true}
  key: {description: The wheel's key in the cache., type: str}
  modules: {description: The compiled modules that the wheel must hold., type: list, elements: str}
  recipe: {description: What to compile., type: dict}
  wheel: {description: The C(location) and C(sha256) of the wheel to install., type: dict}
  prefix: {description: The folder for environments., type: path}
  supply: {description: "Mirrors, logins and delivered files.", type: str}
attributes:
  check_mode: {description: Reports whether it would change., support: full}
"""

EXAMPLES = """
- name: Remove an extension
  gpufleet.stack.env_extension: {step: remove, name: apex, env: pytorch, prefix: /opt/gpufleet}
"""

RETURN = """
key: {description: The wheel's key in the cache., returned: success, type: str}
"""


from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import HostError
from ..module_utils.common.schema import Values
from ..module_utils.extensions.wheel_build import Extension, replaces_live
from ..module_utils.fetch.delivery import Delivery, supplied
from ..module_utils.fetch.download import obtain, sha256_of
from ..module_utils.prefix.store import Store


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"type": "str", "required": True, "choices": ["status", "compile", "install", "remove"]},
            "name": {"type": "str", "required": True},
            "env": {"type": "str", "required": True},
            "key": {"type": "str", "no_log": False},
            "modules": {"type": "list", "elements": "str"},
            "recipe": {"type": "dict"},
            "wheel": {"type": "dict"},
            "prefix": {"type": "path"},
            "supply": {"type": "str", "no_log": True},
        },
        supports_check_mode=True,
    )
    try:
        with supplied(module) as supply:
            result = _step(module.params, module.check_mode, supply)
        module.exit_json(key=module.params["key"], **result)
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))


def _step(params: Values, check_mode: bool, supply: Delivery) -> Values:
    store, step = Store(params["prefix"]), params["step"]
    generation = store.staged(params["env"]) or store.live(params["env"])
    if generation is None:
        if check_mode or step == "remove":
            return {"changed": step != "remove"}
        raise HostError(f"the environment {params['env']} is not installed; run its role first")
    extension = Extension(store, generation, store.link(params["name"]).name, params["key"], params["modules"])
    before = extension.recorded().get("key")
    result = {"changed": before != params["key"], "diff": {"before": {"key": before}, "after": {"key": params["key"]}}}
    if step == "status" and generation == store.live(params["env"]):
        return {**result, "replaces": replaces_live(store, params["env"], params["name"], params["key"])}
    if step == "status" or check_mode or not result["changed"]:
        return result
    with store.exclusive(params["env"]):
        if step == "remove":
            extension.remove()
            return result
        if extension.recorded().get("key") == params["key"]:  # by another host of a shared prefix, just now
            return {"changed": False}
        supply.require(store.cache / "downloads")
        wheel, jobs = (
            extension.compile(params["recipe"], supply)
            if step == "compile"
            else (obtain(params["wheel"], store.cache / "downloads"), None)
        )
        if misfit := extension.misfit(wheel):
            if step == "compile":
                raise HostError(f"the wheel that was built is not installed, since {misfit}")
            return {"changed": False, "misfit": misfit}
        extension.install(wheel)
    return {**result, "wheel": str(wheel), "sha256": sha256_of(wheel), "jobs": jobs}


if __name__ == "__main__":
    main()
