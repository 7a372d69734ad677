"""Each package that the user has asked for can be imported."""

from __future__ import annotations

import csv
import importlib
import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Sequence

from check_support import NEEDS_A_GPU, NOT_ITS_OWN, ON_GPU, PLAN, check, not_checked, require

SITE = Path(sysconfig.get_paths()["platlib"])
_DONE = "gpufleet-imported"


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def modules_of(name: str) -> list[str]:
    """Return the package's module of the same name, or else its top ones."""
    folder = next((path for path in SITE.glob("*.dist-info") if normal(path.name.split("-")[0]) == name), None)
    require(folder, f"{name} is not installed; run `gpufleet apply`")
    with (Path(str(folder)) / "RECORD").open(encoding="utf-8", newline="") as file:
        paths = [Path(row[0]) for row in csv.reader(file) if row]
    for pointer in [path for path in paths if path.suffix == ".pth"]:  # an editable install points to its source
        sources = [Path(line) for line in (SITE / pointer).read_text(encoding="utf-8").splitlines() if line[:1] == "/"]
        paths += [found.relative_to(source) for source in sources for found in source.glob("*/__init__.py")]
    packages = {path.parent.parts for path in paths if path.name == "__init__.py"}
    tops = {parts for parts in packages if not any(parts[:length] in packages for length in range(1, len(parts)))}
    tops |= {(path.name.partition(".")[0],) for path in paths if len(path.parts) == 1 and path.suffix in (".py", ".so")}
    public = [parts for parts in tops if parts and parts[0] not in NOT_ITS_OWN and not parts[0].startswith("_")]
    modules = sorted(".".join(parts) for parts in public if all(part.isidentifier() for part in parts))
    return [module for module in modules if normal(module) == name] or modules


def output_of(modules: Sequence[str]) -> str:
    """Import modules in a process of their own, since one may end it."""
    command = [sys.executable, __file__, *modules]
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace", check=False
    )
    return result.stdout if result.returncode >= 0 else f"{result.stdout}\nit ended with signal {-result.returncode}"


def import_all(modules: Sequence[str]) -> None:
    for module in modules:
        if "torch" in PLAN["pins"]:
            importlib.import_module("torch")  # many find CUDA's libraries only once torch has loaded them
        importlib.import_module(module)
        print(f"\n{_DONE} {module}", flush=True)


def failures(modules: Sequence[str]) -> dict[str, str]:
    """Return the output for each module that fails, also when it is the first to be imported."""
    found, waiting = {}, list(modules)
    while waiting:
        output = output_of(waiting)
        done = len(re.findall(rf"(?m)^{_DONE} ", output))
        if done == 0:
            found[waiting[0]] = output
        waiting = waiting[done or 1 :]
    return found


def all_import() -> str | None:
    owners = {}
    for name in PLAN["packages"]:
        modules = modules_of(name)
        owners.update(dict.fromkeys(modules, name))
        if not modules:
            not_checked(f"importing {name}, in which no module was found")
    broken = {}
    for module, output in failures(list(owners)).items():
        if not ON_GPU and NEEDS_A_GPU.search(output):
            not_checked(f"importing {owners.pop(module)}, which needs a GPU")
        else:
            print(output)
            broken[owners[module]] = f"import {module}: {(output.strip().splitlines() or ['it ends Python'])[-1][:300]}"
    dated = f"use --as-of {PLAN['last_commit']}, the project's last commit" if "last_commit" in PLAN else "pin others"
    way_out = f"If the versions do not go together, {dated}. --skip-import {','.join(broken)} accepts it as it is"
    require(not broken, f"{'; '.join(broken.values())}. {way_out}")
    return f"{len(set(owners.values()))} of your packages import" if owners else None


if __name__ == "__main__":
    if sys.argv[1:]:
        wanted, sys.argv[1:] = sys.argv[1:], []  # a module may read the arguments
        import_all(wanted)
    else:
        check("packages", all_import)
