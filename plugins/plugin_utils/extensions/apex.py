"""Choose Apex's revision and extensions for a planned stack. Pure."""

from collections.abc import Sequence
from typing import TypedDict

from ...module_utils.common.schema import StackPlan
from ..catalogue import loader
from ..catalogue.tables import ApexExtensionRow, ApexRevision, ApexTable
from ..common.errors import InputError, unknown
from ..common.versions import satisfies, version_key

_SHORT_COMMIT = 7


class ApexPlan(TypedDict, total=False):
    """The arguments of `cuda_wheel` that depend on Apex, with the reasons for them."""

    source: dict[str, str]
    switches: list[dict[str, str]]
    modules: list[str]
    submodules: list[str] | None
    left_out: dict[str, str]
    summary: list[str]


def plan_apex(
    stack: StackPlan, extensions: Sequence[str], git: str | None, commit: str | None, transformers: str | None = None
) -> ApexPlan:
    """Plan Apex. `transformers` is the version in the stack's lock, where the plan does not pin one."""
    table, pins = loader.table("apex", ApexTable), stack["pins"]
    if not stack["capabilities"]:
        raise InputError("Apex's extensions need a GPU to be built for; state one in gpufleet_gpus, or leave Apex out")
    revision, reason = (_named(commit), "named by you") if commit else choose_revision(stack, transformers)
    asked = _extensions(extensions)
    left_out = {row["name"]: why for row in asked if (why := _obstacle(row, revision, stack["capabilities"]))}
    chosen = [row for row in asked if row["name"] not in left_out]
    names = [row["name"] for row in chosen]
    further = revision.get("modules", {})
    return {
        "source": {"git": git or table["git"], "commit": revision["commit"]},
        "switches": [{"flag": f"--{name}", "variable": f"APEX_{name.upper()}"} for name in names],
        "modules": [module for row in chosen for module in (*row["modules"], *further.get(row["name"], ()))],
        "submodules": [path for row in chosen for path in row.get("submodules", ())],
        "left_out": left_out,
        "summary": [
            f"Apex {revision['commit']} ({reason}) with {', '.join(names) or 'no extension'} for {pins['arch_list']}",
            *(f"{name} is left out: {why}" for name, why in left_out.items()),
        ],
    }


def choose_revision(stack: StackPlan, transformers: str | None = None) -> tuple[ApexRevision, str]:
    """Return the revision for the stack's torch, CUDA and Transformers, and the reason for it."""
    pins, transformers = stack["pins"], transformers or stack["pins"].get("transformers")
    for_torch = [row for row in loader.table("apex", ApexTable)["revisions"] if _suits_torch(row, stack)]
    revision = next((row for row in for_torch if _suits_transformers(row, transformers)), None)
    if revision is None:
        raise InputError(
            f"the Trainer of Transformers {transformers} imports apex.amp, which no Apex for torch {pins['torch']} "
            "has; pin torch 2.8 or older, use Transformers 4.53 or later, or leave Apex out"
        )
    if revision != for_torch[0]:
        return revision, f"the last with apex.amp, which Transformers {transformers} imports"
    return revision, f"the revision for torch {pins['torch']} and CUDA {pins['cuda']}"


def is_known_to_fail(earlier: ApexPlan, stack: StackPlan, transformers: str | None) -> bool:
    """Tell whether a revision that was chosen earlier is one that does not work in this stack."""
    revision = _named(earlier["source"]["commit"])
    transformers = transformers or stack["pins"].get("transformers")
    return "torch" in revision and not (_suits_torch(revision, stack) and _suits_transformers(revision, transformers))


def _suits_torch(revision: ApexRevision, stack: StackPlan) -> bool:
    pins = stack["pins"]
    return satisfies(pins["torch"], revision["torch"]) and satisfies(pins["cuda"], revision.get("cuda", ""))


def _suits_transformers(revision: ApexRevision, transformers: str | None) -> bool:
    needs_amp = transformers and satisfies(transformers, loader.table("apex", ApexTable)["transformers_with_amp"])
    return revision.get("has_amp", False) or not needs_amp


def _named(commit: str) -> ApexRevision:
    """Return what is known of a commit. How-tos give the usual ones short, which git cannot fetch."""
    for row in loader.table("apex", ApexTable)["revisions"]:
        if row["commit"] == commit or (len(commit) >= _SHORT_COMMIT and row["commit"].startswith(commit)):
            return row
    return {"commit": commit}


def _extensions(typed: Sequence[str]) -> list[ApexExtensionRow]:
    known = {row["name"]: row for row in loader.table("apex", ApexTable)["extensions"]}
    names = sorted({str(name).lower().removeprefix("--") for name in typed})
    for name in names:
        if name not in known:
            raise unknown("Apex extension", name, known)
    return [known[name] for name in names]


def _obstacle(extension: ApexExtensionRow, revision: ApexRevision, capabilities: Sequence[str]) -> str | None:
    """Say why the cards cannot run an extension. One that they could, and that the revision lacks, is an error."""
    name, floor = extension["name"], extension.get("floor", "0")
    if version_key(capabilities[0]) < version_key(floor):
        return f"it needs compute capability {floor}; this host has {capabilities[0]}"
    if name in revision.get("lacks", ()):
        raise InputError(
            f"Apex {revision['commit'][:8]} has no {name} yet; take it out of apex_build_extensions, "
            "or use a later torch"
        )
    served = revision.get("capabilities", {}).get(name, capabilities)
    if other := next((capability for capability in capabilities if capability not in served), None):
        return f"it runs only on compute capability {' or '.join(served)}; this host has {other}"
    return None
