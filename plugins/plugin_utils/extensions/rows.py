"""Choose the version of one of the catalogue's extensions that a host and its torch can have. Pure."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from ...module_utils.common.schema import StackPlan
from ..catalogue import loader
from ..catalogue.tables import ExtensionRow, ExtensionsTable
from ..common.versions import satisfies, version_key

_TITLES = {"capability": "compute capability", "cuda": "CUDA", "cudnn": "cuDNN", "python": "Python"}
_TRUE_OF_EVERY_VERSION = ("conda", "toolkit", "imports", "variables", "archs", "parallel", "mib_per_job", "cpu_minutes")


class Platform(NamedTuple):
    capabilities: Sequence[str]
    torch: str
    python: str
    cuda: str | None
    cudnn: str | None
    glibc: str | None = None


def platform_of(stack: StackPlan) -> Platform:
    pins = stack["pins"]
    return Platform(stack["capabilities"], pins.get("torch", ""), pins["python"], pins.get("cuda"), pins.get("cudnn"))


def named(name: str) -> list[ExtensionRow]:
    return [row for row in loader.table("extensions", ExtensionsTable)["extensions"] if row["name"] == name]


def fitting(name: str, platform: Platform) -> ExtensionRow:
    """Return the first row whose needs are met, or else the one that comes nearest."""
    return min(named(name), key=lambda row: len(_unmet(row, platform)))


def obstacle(name: str, platform: Platform) -> tuple[str, str] | None:
    """Say why no version fits: the kind of conflict, and its message."""
    row = fitting(name, platform)
    if unmet := _unmet(row, platform):
        kind = unmet[0] if unmet[0] in ("capability", "glibc") else "stack"
        return kind, _message(row, unmet[0], platform)
    for capability in platform.capabilities:
        if "archs" in row and version_key(capability)[0] not in row["archs"]:
            return "capability", f"{name} cannot be compiled for compute capability {capability}"
    return None


def too_old_a_card(name: str, capabilities: Sequence[str]) -> str | None:
    platform = Platform(capabilities, "", "", None, None)
    rows = named(name)
    if rows and all("capability" in _unmet(row, platform) for row in rows):
        return _message(rows[0], "capability", platform)
    return None


def for_another_version(name: str) -> ExtensionRow:
    """Return what the catalogue knows of an extension that the user brings, which is often no more than its name."""
    facts = {key: value for row in named(name)[:1] for key, value in row.items() if key in _TRUE_OF_EVERY_VERSION}
    return cast(ExtensionRow, {"name": name, **facts})


def _values(platform: Platform, need: str) -> Sequence[str]:
    """Return what a need is compared with. What is not known is taken to fit."""
    if need == "capability":
        return platform.capabilities
    value: str | None = getattr(platform, need)
    return [value] if value else []


def _unmet(row: ExtensionRow, platform: Platform) -> list[str]:
    return [
        need
        for need, limit in row.get("needs", {}).items()
        if not all(satisfies(value, limit["range"]) for value in _values(platform, need))
    ]


def _message(row: ExtensionRow, need: str, platform: Platform) -> str:
    limit, values = row["needs"][need], " and ".join(_values(platform, need))
    subject = f"{row['name']} {row['release']['version']}"
    return f"{subject} needs {_TITLES.get(need, need)} {limit['range']} ({limit['why']}), not {values}"
