"""Fix an extension's source, name its wheel in the cache, and list the files that a compile needs."""

from typing import cast

from ...module_utils.common.formats import digest
from ...module_utils.common.schema import ExtensionRecipe, LockedFile, LockRequest, StackPlan
from ..common.errors import InputError
from ..inputs.git_urls import git_url
from ..locks.store import LockStore
from . import wheel_cache
from .artifacts import Artifacts, of_files, of_git
from .cache import Artifact

_FIXED = ({"location", "sha256"}, {"package", "version", "sha256"}, {"path", "sha256"}, {"setup", "release"})


def locked(recipe: ExtensionRecipe, store: LockStore, check_mode: bool) -> ExtensionRecipe:
    """Return the recipe with a git tag or branch locked to its commit."""
    source = recipe["source"]
    if set(source) in _FIXED:
        return recipe
    if set(source) != {"git", "commit"}:
        raise InputError(
            "`source` must have `git` and `commit`, `location` and `sha256`, or `package`, `version` and `sha256`"
        )
    url, name = git_url(str(source["git"])), str(source["commit"])
    request = {"git": url, "commit": name}
    lock, _ = store.ensure_lock(
        store.folder / "locks" / f"{recipe['name']}-{digest(request)}.json",
        lambda: {"request": cast(LockRequest, request), "commit": wheel_cache.resolve_commit(url, name)},
        check_mode,
    )
    return {**recipe, "source": {"git": url, "commit": lock["commit"] if lock else name}}


def cache_key(recipe: ExtensionRecipe, target: wheel_cache.Target) -> str:
    """Name the wheel of a locked recipe. A change to this would compile every released host's extensions again."""
    source = recipe["source"]
    identity: dict[str, object] = {
        "source": source.get("commit") or source.get("sha256") or source,
        "switches": recipe.get("switches", []),
        "variables": recipe.get("variables", {}),
        "patch": recipe.get("patch"),
    }
    if recipe.get("includes"):
        identity["includes"] = recipe["includes"]
    if recipe.get("subdirectory"):
        identity["subdirectory"] = recipe["subdirectory"]
    return f"{recipe['name']}-{digest([identity, target])}"


def files_to_compile(recipe: ExtensionRecipe, stack: StackPlan, artifacts: Artifacts) -> list[Artifact]:
    source = recipe["source"]
    if "git" in source:
        submodules = recipe.get("submodules")
        return [of_git(source["git"], source["commit"], submodules, tags=submodules is None)]
    if "location" in source:
        return of_files({"location": source["location"], "sha256": source["sha256"]})
    if "package" not in source:
        return []
    row: LockedFile = {
        "name": source["package"],
        "version": source["version"],
        "sha256": source["sha256"],
        "index": "pypi",
        "file": f"the source of {source['package']}",
    }
    return artifacts.of_index([row], stack["install"]["lock_request"])
