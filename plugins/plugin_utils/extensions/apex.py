"""Choose Apex's revision and extensions for a planned stack. Pure."""

from collections.abc import Sequence

from ...module_utils.common.schema import StackPlan
from ..catalogue import loader
from ..catalogue.tables import ApexTable
from ..common.errors import InputError, unknown
from ..common.versions import satisfies, version_key


def plan_apex(stack: StackPlan, extensions: Sequence[str], git: str | None, commit: str | None) -> dict[str, object]:
    """Return the arguments of `cuda_wheel` that depend on Apex, with the reasons for them."""
    table, pins = loader.table("apex", ApexTable), stack["pins"]
    if not stack["capabilities"]:
        raise InputError("Apex's extensions need a GPU to be built for; state one in gpufleet_gpus, or leave Apex out")
    known = {row["name"]: row for row in table["extensions"]}
    names = sorted({str(name).lower().removeprefix("--") for name in extensions})
    for name in names:
        if name not in known:
            raise unknown("Apex extension", name, known)
    lowest = stack["capabilities"][0]
    left_out = {
        name: f"it needs compute capability {known[name]['floor']}; this host has {lowest}"
        for name in names
        if version_key(lowest) < version_key(known[name].get("floor", "0"))
    }
    chosen = [name for name in names if name not in left_out]
    revision = next(row["commit"] for row in table["revisions"] if satisfies(pins["torch"], row["torch"]))
    if commit and len(commit) >= 7:  # how-tos give the usual commits short, which git cannot fetch
        commit = next((row["commit"] for row in table["revisions"] if row["commit"].startswith(commit)), commit)
    reason = "named by you" if commit else f"the revision of torch {pins['torch']}'s time"
    return {
        "source": {"git": git or table["git"], "commit": commit or revision},
        "switches": [{"flag": f"--{name}", "variable": f"APEX_{name.upper()}"} for name in chosen],
        "modules": [module for name in chosen for module in known[name]["modules"]],
        "left_out": left_out,
        "summary": [
            f"Apex {commit or revision} ({reason}) with {', '.join(chosen) or 'no extension'} for {pins['arch_list']}",
            *(f"{name} is left out: {why}" for name, why in left_out.items()),
        ],
    }
