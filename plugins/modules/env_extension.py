"""Carry out one step of cuda_wheel on the host."""

from __future__ import annotations

DOCUMENTATION = """
module: env_extension
short_description: Carry out one step of C(cuda_wheel) on the host
version_added: 0.5.0
description: The action plugin M(gpufleet.stack.cuda_wheel) calls it. Use that one.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  step: {description: What to do., type: str, required: true, choices: [status, compile, follow, install, remove]}
  name: {description: The extension., type: str, required: true}
  env: {description: The environment., type: str, required: true}
  key: {description: The wheel's key in the cache., type: str}
  modules: {description: The compiled modules that the wheel must hold., type: list, elements: str}
  imports: {description: What verification imports., type: list, elements: str}
  gpu_code: {description: Whether the wheel must hold GPU code., type: bool}
  recipe: {description: What to compile., type: dict}
  jobs: {description: Compilers at a time. 0 takes as many as memory allows., type: int}
  programs: {description: "By file name, the programs that run the build.", type: dict}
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
compiling:
  description: The files that are C(done), and their C(total) if it is known. The step C(follow) waits for more.
  returned: while the build runs
  type: dict
"""


from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import HostError
from ..module_utils.common.schema import Values
from ..module_utils.extensions.installed import Extension, replaces_live
from ..module_utils.extensions.wheel_build import Build
from ..module_utils.fetch.delivery import Delivery, supplied
from ..module_utils.fetch.download import obtain, sha256_of
from ..module_utils.prefix.store import Store

_FOLLOW_SECONDS = 30


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"type": "str", "required": True, "choices": ["status", "compile", "follow", "install", "remove"]},
            "name": {"type": "str", "required": True},
            "env": {"type": "str", "required": True},
            "key": {"type": "str", "no_log": False},
            "modules": {"type": "list", "elements": "str"},
            "imports": {"type": "list", "elements": "str"},
            "gpu_code": {"type": "bool"},
            "recipe": {"type": "dict"},
            "jobs": {"type": "int"},
            "programs": {"type": "dict"},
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
    name = store.link(params["name"]).name
    extension = Extension(store, generation, name, params["key"], params["modules"], params["imports"])
    before = extension.recorded().get("key")
    result = {"changed": before != params["key"], "diff": {"before": {"key": before}, "after": {"key": params["key"]}}}
    if step == "status" and generation == store.live(params["env"]):
        return {**result, "replaces": replaces_live(store, params["env"], params["name"], params["key"])}
    if step == "status" or check_mode or not result["changed"]:
        return result
    if step in ("compile", "follow"):
        return {**result, **_compile(extension, params, supply)}
    with store.exclusive(params["env"]):
        if step == "remove":
            extension.remove()
            return result
        supply.require(store.cache / "downloads")
        return {**result, **_install(extension, obtain(params["wheel"], store.cache / "downloads"), params)}


def _compile(extension: Extension, params: Values, supply: Delivery) -> Values:
    build, store = Build(extension), extension.store
    if params["step"] == "compile":
        with store.exclusive(params["env"]):
            supply.require(store.cache / "downloads")
            build.start(params["recipe"], params["jobs"], params["programs"], supply)
    wheel = build.follow(_FOLLOW_SECONDS)
    if wheel is None:
        return {"compiling": build.progress()}
    jobs = build.jobs
    with store.exclusive(params["env"]):
        result = _install(extension, wheel, params)
    if "misfit" in result:
        build.reject()
        raise HostError(f"the wheel that was built is not installed, since {result['misfit']}")
    build.clear_up()
    return {**result, "jobs": jobs}


def _install(extension: Extension, wheel: Path, params: Values) -> Values:
    if extension.recorded().get("key") == extension.key:  # by another host of a shared prefix, just now
        return {"changed": False}
    if misfit := extension.misfit(wheel, bool(params["gpu_code"])):
        return {"changed": False, "misfit": misfit}
    extension.install(wheel)
    return {"wheel": str(wheel), "sha256": sha256_of(wheel), "jobs": None}


if __name__ == "__main__":
    main()
