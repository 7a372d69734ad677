"""All that goes to a host with a stack's plan. Installing it and looking for drift must agree on this."""

from collections.abc import Sequence
from pathlib import Path

from ...module_utils.common.formats import digest
from ...module_utils.common.schema import ExtensionRecipe, Lock, StackPlan
from ...module_utils.prefix.store import site_packages
from ...module_utils.vendors.registry import runtime_of
from ..common.schema import EnvManifest
from ..extensions import recipes
from ..locks import locked_plan
from ..locks.locker import Locker
from ..solver.decisions import user_variables
from . import env_files, own_builds
from .exporting import export


def wanted(name: str, stack: StackPlan, locker: Locker, folder: str | None) -> EnvManifest:
    """Gather all that goes to a host with a plan.

    What comes from this release is held with the plan. The user's own files are read each time.
    """
    shape, check = locked_plan.plan_digest(stack), env_files.own_check(stack)
    # A missing file is reported before anything is resolved.
    if env_files.has_built_in_patch(stack, folder):
        patch = locker.steady(f"{name}'s patch", shape, lambda: env_files.patch(stack, folder))
    else:
        patch = env_files.patch(stack, folder)
    lock, changed = locker.stack(stack)
    launchers = locker.steady(f"{name}'s launchers", shape, lambda: env_files.launchers(stack))
    hub = locker.network.hf_endpoint
    mirrors = f"import os; os.environ.setdefault('HF_ENDPOINT', {hub!a})\n" if hub else ""  # empty: no such file

    def dockerfile() -> str:
        return export("dockerfile", name, stack, locker, folder, None)[0]

    if not lock or "base" not in (stack["install"].get("docker") or {}):
        text = None
    elif user_variables(stack):  # it holds their values
        text = dockerfile()
    else:
        inputs = [shape, digest(lock), patch, check, locker.sources, *own_builds.on_the_controller(stack, folder)]
        text = locker.steady(f"{name}'s Dockerfile", inputs, dockerfile)
    return {
        "changed": changed,
        "lock": lock,
        "patch": patch,
        "files": {**check, **launchers, f"{site_packages(Path(), stack['pins']['python'])}/gpufleet_hub.pth": mirrors},
        "dockerfile": text,
    }


def builds(
    name: str, stack: StackPlan, locker: Locker, lock: Lock | None, kernels: Sequence[str], folder: str | None = None
) -> list[ExtensionRecipe]:
    """List the extensions to provide on the host: the catalogue's, which are held with the plan, then the user's."""
    if stack["install"].get("docker"):
        return []
    held = []
    if stack["install"].get("kernels"):
        inputs = [locked_plan.plan_digest(stack), lock and lock["git"], kernels]
        held = locker.steady(f"{name}'s extensions", inputs, lambda: recipes.builds(stack, lock, kernels))
    return [*held, *own_builds.builds(stack, lock, folder)]


def required_toolkit(stack: StackPlan) -> dict[str, str] | None:
    """Name the role and the version of the toolkit that an environment needs on its host when it runs."""
    if not stack["install"].get("toolkit") or stack["install"].get("docker"):
        return None
    if runtime := runtime_of(stack["pins"]):
        return {"role": runtime.toolkit_role, "version": stack["pins"][runtime.toolkit]}
    return {"role": "cuda_toolkit", "version": stack["pins"]["cuda"]}
