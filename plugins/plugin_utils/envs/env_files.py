"""The files that gpufleet keeps up to date in an environment: launchers, the plan that they read, and a check."""

import json
from pathlib import Path

from ...module_utils.common.schema import StackPlan
from ...module_utils.prefix.store import OWN_CHECKS, site_packages
from ...module_utils.vendors.registry import runtime_of
from ..catalogue import loader
from ..common.errors import InputError
from ..common.paths import PAYLOAD
from ..common.text_files import read_text

_JOBS = PAYLOAD / "gpufleet_jobs"
_LAUNCHER = """#!/bin/sh
# Written by gpufleet. The program is {folder}/{module}.py, and plan.json beside it has its settings.
bin=$(cd -P "$(dirname "$0")" && pwd)
PATH="$bin:$PATH" exec "$bin/python" -m gpufleet_jobs.{module} "$@"
"""


def files(stack: StackPlan) -> dict[str, str]:
    """Return the text of each file that gpufleet adds, by its path below the environment."""
    return {**own_check(stack), **launchers(stack)}


def own_check(stack: StackPlan) -> dict[str, str]:
    path = Path(stack["install"]["check"] or "")
    return {f"{OWN_CHECKS}/{path.name}": read_text(path, "check")} if path.is_absolute() else {}


def launchers(stack: StackPlan) -> dict[str, str]:
    install, found = stack["install"], {}
    if modules := install.get("launchers"):
        folder = site_packages(Path(), stack["pins"]["python"]) / _JOBS.name
        plan: dict[str, object] = {key: stack[key] for key in ("pins", "settings", "arguments", "job", "warnings")}
        if runtime := runtime_of(stack["pins"]):
            plan |= {"device": runtime.device, "visible_variable": runtime.visible_variable}
        found[f"{folder}/plan.json"] = json.dumps({**plan, "absent_flags": install["absent_flags"]}, indent=1) + "\n"
        found |= {f"{folder}/{path.name}": path.read_text(encoding="utf-8") for path in sorted(_JOBS.glob("*.py"))}
        found |= {f"bin/{name}": _LAUNCHER.format(folder=folder, module=module) for name, module in modules.items()}
    return found


def has_built_in_patch(stack: StackPlan, folder: str | Path | None) -> bool:
    name = stack["install"]["patch"]
    if not name or "/" in name:
        return False
    return not (Path(folder or ".") / Path(name).expanduser()).exists()


def patch(stack: StackPlan, folder: str | Path | None) -> str | None:
    """Read the stack's patch: the user's, relative to `folder`, or else the catalogue's."""
    if (name := stack["install"]["patch"]) is None:
        return None
    own, built_in = Path(folder or ".") / Path(name).expanduser(), loader.DATA / "patches" / name
    if not own.exists() and not built_in.exists():
        raise InputError(f"cannot read the patch {own}; give a UTF-8 file, absolute or relative to the inventory")
    return read_text(own if own.exists() else built_in, "patch")
