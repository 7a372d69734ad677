"""Judge a wheel by the libraries in it."""

from __future__ import annotations

import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Callable, Sequence

from ..binaries import fatbin
from ..common.isolation import isolated_environment
from ..common.process import run
from ..prefix.activation import activated

# By file, so that the package's own imports, which may not be installed yet, play no part.
# A library of torch operators has no entry point for Python, so it is only opened.
_LOAD = """
import ctypes, importlib.machinery, sys, torch
module, path = sys.argv[1:]
if hasattr(ctypes.CDLL(path), "PyInit_" + module.rpartition(".")[2]):
    importlib.machinery.ExtensionFileLoader(module, path).load_module()
"""


def misfit(
    wheel: Path,
    modules: Sequence[str],
    capabilities: Sequence[str],
    gpu_code: bool,
    scratch: Path,
    load: Callable[[str, Path], str | None] | None = None,
) -> str | None:
    """Say why a wheel does not fit: it lacks a module or code for a GPU, or `load` finds fault with a module.

    Where no `modules` are named, all its libraries are judged.
    """
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        try:
            shutil.unpack_archive(wheel, folder, "zip")
        except (shutil.ReadError, zipfile.BadZipFile):
            return "it is not a whole wheel"
        named = {}
        for module in modules:
            library = next(Path(folder).glob(f"{module.replace('.', '/')}.*so"), None)
            if library is None:
                return f"it lacks the compiled module {module}"
            named[module] = library
        judged = named or {path.name: path for path in fatbin.libraries(Path(folder))}
        if problem := _lacks_code(judged, capabilities, gpu_code):
            return problem
        problems = (load(module, library) for module, library in named.items() if load)
        return next(filter(None, problems), None)


def _lacks_code(libraries: dict[str, Path], capabilities: Sequence[str], gpu_code: bool) -> str | None:
    try:
        held = {name: fatbin.architectures(str(path)) for name, path in libraries.items()}
    except ValueError:
        return "one of its libraries is damaged"
    if gpu_code and not any(held.values()):
        return "it holds no GPU code"
    for name, architectures in held.items():
        for capability in capabilities:
            if architectures and not any(fatbin.runs_on(sm, capability) for sm in architectures):
                return f"{name} holds no code for compute capability {capability}"
    return None


def load_fault(generation: Path, module: str, library: Path) -> str | None:
    """Say why a module does not load with the environment's torch."""
    command = activated(generation, "python", "-c", _LOAD, module, library)
    result = run(command, 600, isolated_environment(), "/")
    return None if result.code == 0 else f"{module} does not load with this torch: {result.tail(1)}"
