"""The extensions that a stack has compiled for it, as arguments for the wheel builder. Pure."""

from collections.abc import Mapping, Sequence

from ...module_utils.common.schema import ExtensionRecipe, Lock, OwnExtension, StackPlan
from ..catalogue import loader
from ..catalogue.records import Build
from ..catalogue.tables import ExtensionRow
from ..common.errors import unknown
from ..common.paths import COLLECTION, PAYLOAD
from ..common.versions import version_key
from . import rows

_BUILDS = PAYLOAD / "builds"
_MIB_PER_JOB = 4096


def programs() -> dict[str, str]:
    """Return, by file name, the programs that run a build."""
    paths = [_BUILDS / name for name in ("build_wheel.py", "build_hooks.py", "compiler_wrapper.py")]
    paths.append(COLLECTION / "plugins/module_utils/binaries/fatbin.py")
    return {path.name: path.read_text(encoding="utf-8") for path in paths}


def builds(stack: StackPlan, lock: Lock | None, chosen: Sequence[str] = ()) -> list[ExtensionRecipe]:
    """List the recipes of the catalogue's extensions in a stack.

    `chosen` picks among the kernels of an extension that offers several.
    """
    names, platform = stack["install"].get("kernels", ()), rows.platform_of(stack)
    return [_build(rows.fitting(name, platform), stack, lock, chosen) for name in names]


def _build(row: ExtensionRow, stack: StackPlan, lock: Lock | None, chosen: Sequence[str]) -> ExtensionRecipe:
    recipe = _base(row, stack)
    modules, source = row["modules"], row.get("release")
    if chosen and "choices" in row:
        if stray := next((name for name in chosen if name not in row["choices"]), None):
            raise unknown("kernel", stray, row["choices"])
        modules = sorted({*modules, *(f"{modules[0].rpartition('.')[0]}.{name}" for name in chosen)})
    if not source:
        release = (lock and lock["git"] and lock["git"]["commit"]) or stack["pins"][stack["stack"]]
        source = {"setup": (_BUILDS / row["setup"]).read_text(encoding="utf-8"), "release": release}
        recipe["variables"]["GPUFLEET_MODULES"] = " ".join(modules)
    if "patch" in row:
        recipe["patch"] = (loader.DATA / "patches" / row["patch"]).read_text(encoding="utf-8")
    if url := published_url(row, stack):
        recipe["published"] = url
    return {**recipe, "source": source, "modules": modules, "gpu_code": row.get("gpu_code", True)}


def own_build(
    extension: OwnExtension, source: Mapping[str, str], patch: str | None, stack: StackPlan
) -> ExtensionRecipe:
    """Return the recipe of one of the user's extensions, given its fixed source and the text of its patch."""
    name = extension["name"]
    recipe = _base(rows.for_another_version(name), stack)
    known = rows.named(name)
    is_as_released = "version" in source and not patch and "variables" not in extension
    if known and is_as_released and (url := published_url({**known[0], "release": dict(source)}, stack)):
        recipe["published"] = url
    return {
        **recipe,
        "source": dict(source),
        "patch": patch,
        "variables": recipe["variables"] | extension.get("variables", {}),
        "imports": extension.get("imports", recipe["imports"]),
        "subdirectory": extension.get("subdirectory", ""),
        "submodules": extension.get("submodules"),
        "gpu_code": extension.get("gpu_code"),
        "show_gpu": not known,  # those in the catalogue have a switch
        "mib_per_job": extension.get("mib_per_job", recipe["mib_per_job"]),
    }


def _base(row: ExtensionRow, stack: StackPlan) -> ExtensionRecipe:
    archs = sorted({row.get("archs", {}).get(version_key(cc)[0], "") for cc in stack["capabilities"]})
    return {
        "name": row["name"],
        "patch": None,
        "modules": [],
        "imports": row.get("imports", []),
        "variables": {name: value.format(archs=";".join(archs)) for name, value in row.get("variables", {}).items()},
        "includes": row.get("includes", []),
        "parallel": row.get("parallel", False),
        "mib_per_job": row.get("mib_per_job", _MIB_PER_JOB),
    }


def torch_build(stack: StackPlan) -> Build:
    key = (stack["pins"]["torch"], stack["pins"]["variant"], stack["install"]["lock_request"]["machine"])
    return next(build for build in loader.load().builds if (build.version, build.variant, build.machine) == key)


def published_url(row: ExtensionRow, stack: StackPlan) -> str | None:
    """Return the address at which an extension's makers would publish a wheel for this environment."""
    if "published" not in row or stack["install"].get("docker"):
        return None
    build, pins = torch_build(stack), stack["pins"]
    series = ".".join(build.version.split(".")[:2])
    return row["published"].format(
        version=row["release"]["version"],
        variant=build.variant,
        cuda_major=pins["cuda"].partition(".")[0],
        torch_series=series,
        torch_digits=series.replace(".", ""),
        abi=str(build.cxx11_abi).upper(),
        python="cp" + pins["python"].replace(".", ""),
        machine=build.machine,
    )
