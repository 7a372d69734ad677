"""Each compiled extension holds code for the GPUs and imports. On a GPU, one of its kernels agrees with torch."""

from __future__ import annotations

import csv
import importlib
import sysconfig
from functools import partial
from pathlib import Path
from typing import Any

import fatbin
from check_support import DEVICE, NEEDS_A_GPU, NOT_ITS_OWN, PLAN, check, extension_records, not_checked, require
from extension_kernels import KERNELS

SITE = Path(sysconfig.get_paths()["platlib"])


def files_of(record: dict[str, Any]) -> list[Path]:
    listing = SITE / f"{record['distribution']}.dist-info/RECORD"
    require(listing.exists(), f"{record['distribution']} is no longer installed; run `gpufleet apply`")
    with listing.open(encoding="utf-8", newline="") as file:
        return [Path(row[0]) for row in csv.reader(file) if row]


def module_of(path: Path) -> str:
    return ".".join([*path.parent.parts, path.name.partition(".")[0]])


def binaries(record: dict[str, Any]) -> str:
    """Read the modules that the recipe names, or else every library."""
    libraries = [path for path in files_of(record) if fatbin.is_library(SITE / path)]
    named = [path for path in libraries if module_of(path) in record["modules"]]
    missing = set(record["modules"]) - set(map(module_of, named))
    require(not missing, f"it lacks {', '.join(sorted(missing))}")
    held = {path: fatbin.architectures(str(SITE / path)) for path in named or libraries}
    held = {path: found for path, found in held.items() if found}
    for path, found in held.items():
        for capability in PLAN["served_capabilities"]:
            runs = any(fatbin.runs_on(sm, capability) for sm in found)
            require(runs, f"{module_of(path)} holds no code for compute capability {capability}")
    if not held:
        return "it has no GPU code of its own"
    architectures = " ".join(f"sm_{sm}" for sm in sorted({sm for found in held.values() for sm in found}))
    return f"{architectures} in {len(held)} {'library' if len(held) == 1 else 'libraries'}"


def modules_to_import(name: str, record: dict[str, Any]) -> list[str]:
    """Return those that the recipe names, or else the wheel's top packages and its compiled modules."""
    if name == "apex":
        return ["apex", "apex.optimizers", "apex.normalization", *record["modules"]]
    if record.get("imports") or record["modules"]:
        return list(record.get("imports") or record["modules"])
    files = [path for path in files_of(record) if path.parts[0].partition(".")[0] not in NOT_ITS_OWN]
    packages = [path.parts[0] for path in files if path.parts[1:] == ("__init__.py",)]
    compiled = [module_of(path) for path in files if is_python_module(SITE / path)]
    return [module for module in (*packages, *compiled) if all(map(str.isidentifier, module.split(".")))]


def is_python_module(path: Path) -> bool:
    entry_point = f"PyInit_{path.name.partition('.')[0]}\0".encode()
    return fatbin.is_library(path) and entry_point in path.read_bytes()


def prove(name: str, record: dict[str, Any]) -> str:
    import torch  # noqa: F401  # an extension finds torch's libraries only once they are loaded

    found = binaries(record)
    modules = modules_to_import(name, record)
    try:
        for module in modules:
            importlib.import_module(module)
    except (ImportError, OSError, RuntimeError) as error:
        if DEVICE == "cuda" or not NEEDS_A_GPU.search(str(error)):
            raise
        not_checked(f"importing {name}, which needs a GPU")
        return found
    if modules:
        found += f"; {modules[0]} imports"
    else:
        not_checked(f"importing {name}; name its modules in `imports`")
    compared = KERNELS[name](record["modules"]) if name in KERNELS and DEVICE == "cuda" else None
    if compared:
        return f"{found}; {compared}"
    if name in KERNELS and DEVICE != "cuda":
        not_checked(f"the kernels of {name}, which need a GPU")
    elif name != "colossalai-kernels":  # its stack's check runs them
        not_checked(f"the kernels of {name}, for which gpufleet knows no right result")
    return found


if __name__ == "__main__":
    for extension, recorded in extension_records().items():
        check(f"extension {extension}", partial(prove, extension, recorded))
