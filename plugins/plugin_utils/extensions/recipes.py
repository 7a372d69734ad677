"""The extensions that a stack has compiled for it, as arguments for the wheel builder. Pure."""

from collections.abc import Sequence

from ...module_utils.common.schema import ExtensionRecipe, Lock, StackPlan
from ..catalogue import loader
from ..catalogue.tables import ExtensionRow, ExtensionsTable
from ..common.errors import unknown
from ..common.paths import PAYLOAD
from ..common.versions import version_key

_BUILDS = PAYLOAD / "builds"


def row(name: str) -> ExtensionRow:
    rows: list[ExtensionRow] = loader.table("extensions", ExtensionsTable)["extensions"]
    return next(row for row in rows if row["name"] == name)


def lacks_code_for(name: str, capabilities: Sequence[str]) -> str | None:
    archs = row(name).get("archs")
    return next((cc for cc in capabilities if archs and version_key(cc)[0] not in archs), None)


def builds(stack: StackPlan, lock: Lock | None, chosen: Sequence[str] = ()) -> list[ExtensionRecipe]:
    """List the recipes of a stack's extensions.

    `chosen` picks among the kernels of an extension that offers several.
    """
    return [_build(row(name), stack, lock, chosen) for name in stack["install"].get("kernels", ())]


def _build(extension: ExtensionRow, stack: StackPlan, lock: Lock | None, chosen: Sequence[str]) -> ExtensionRecipe:
    archs = sorted({extension.get("archs", {}).get(version_key(cc)[0], "") for cc in stack["capabilities"]})
    variables = {name: value.format(archs=";".join(archs)) for name, value in extension.get("variables", {}).items()}
    modules, source = extension["modules"], extension.get("release")
    if chosen and "choices" in extension:
        if stray := next((name for name in chosen if name not in extension["choices"]), None):
            raise unknown("kernel", stray, extension["choices"])
        modules = sorted({*modules, *(f"{modules[0].rpartition('.')[0]}.{name}" for name in chosen)})
    if not source:
        release = (lock and lock["git"] and lock["git"]["commit"]) or stack["pins"][stack["stack"]]
        source = {"setup": (_BUILDS / extension["setup"]).read_text(encoding="utf-8"), "release": release}
        variables["GPUFLEET_MODULES"] = " ".join(modules)
    return {
        "name": extension["name"],
        "source": source,
        "patch": extension.get("patch") and (loader.DATA / "patches" / extension["patch"]).read_text(encoding="utf-8"),
        "modules": modules,
        "variables": variables,
        "includes": extension.get("includes", []),
        "mib_per_job": extension.get("mib_per_job", 4096),
    }
