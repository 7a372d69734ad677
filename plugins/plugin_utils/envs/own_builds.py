"""The recipes of the user's own extensions. Their folders and patches are read on each run."""

from pathlib import Path

from ...module_utils.common.schema import ExtensionRecipe, Lock, OwnExtension, StackPlan
from ..common.text_files import read_text
from ..extensions import recipes
from ..inputs import local_sources
from ..inputs.own_extensions import local_path


def builds(stack: StackPlan, lock: Lock | None, folder: str | Path | None) -> list[ExtensionRecipe]:
    """List the recipes. Without a lock, only those of local sources are known."""
    found, locked = [], (lock or {}).get("extensions", {})
    for extension in stack["install"].get("extensions", ()):
        source = locked.get(extension["name"])
        if "path" in extension["source"]:
            path = local_path(extension, folder)
            source = {"path": str(path), "sha256": local_sources.sha256(path)}
        if source:
            found.append(recipes.own_build(extension, source, _patch(extension, folder), stack))
    return found


def on_the_controller(stack: StackPlan, folder: str | Path | None) -> list[object]:
    """Return what the extensions take from the user's files, to tell whether those have changed."""
    patches = [_patch(extension, folder) for extension in stack["install"].get("extensions", ())]
    return [*patches, *(build["source"]["sha256"] for build in builds(stack, None, folder))]


def _patch(extension: OwnExtension, folder: str | Path | None) -> str | None:
    if "patch" not in extension:
        return None
    return read_text(Path(folder or ".", Path(extension["patch"]).expanduser()), "patch")
