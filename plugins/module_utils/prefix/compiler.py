"""Give an environment the C and C++ compilers that Triton and torch.compile call while a job runs.

The host's own are used where they will do. Otherwise the environment falls back on conda-forge's gcc, which is kept
among the toolkits and not in the stack's lock, so that hosts with and without a compiler still share that lock.
"""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Sequence

from ..common.errors import HostError
from ..common.files import ensure, read, read_json, write
from ..common.formats import COMPILER_FORMAT, format_problem
from ..common.isolation import isolated_environment
from ..common.process import run
from .activation import activated
from .store import site_packages

RECORD = "etc/gpufleet/compiler.json"
PROGRAMS = {"CC": "gcc", "CXX": "g++"}
OLDEST_GCC = 11  # what the newest torch asks of the C++ that it generates
# Python reads .pth files by name. This one follows gpufleet_variables, so that a stack's own CC and CXX win.
_MODULE = "gpufleet_with_compiler"
_START_UP = """# Written by gpufleet. Triton and torch.compile need a compiler. Your own CC and CXX stay.
import os

for _name, _program in {programs!a}.items():
    _ours = os.path.join({folder!a}, _program)
    if _name not in os.environ and os.path.exists(_ours):
        if _name in {replaced!a} or not any(os.path.exists(os.path.join(p, _program)) for p in os.get_exec_path()):
            os.environ[_name] = _ours
"""
_CRYPT_HEADER = """/* Written by gpufleet. This Python.h includes crypt.h, which conda-forge's gcc does not have. */
#include "../crypt.h"
"""
# Each uses what the generated code needs: Triton's launcher is C11 with no -std flag, and Inductor's C++ uses OpenMP.
_TRIALS = {
    "CC": (
        "trial.c",
        "",
        "#include <stdatomic.h>\n#include <dlfcn.h>\nvoid f(void) { for (int i = 0; i < 1; i++); }\n",
    ),
    "CXX": (
        "trial.cpp",
        "-std=c++17 -fopenmp",
        f"#if !defined(__clang__) && __GNUC__ < {OLDEST_GCC}\n#error too old\n#endif\n"
        "#include <omp.h>\n#include <cstdlib>\nint f() { return omp_get_max_threads(); }\n",
    ),
}


def is_provided(generation: Path) -> bool:
    """Tell whether this generation was promised a compiler. Those of release 0.4.0 and earlier were not."""
    return (generation / RECORD).exists() or any(generation.glob(f"lib/python*/site-packages/{_MODULE}.p*"))


def unusable_on_host(generation: Path) -> list[str]:
    """Name those of CC and CXX that cannot compile, as a job in this environment finds them."""
    return [name for name in PROGRAMS if not _compiles(name, f"${{{name}:-{PROGRAMS[name]}}}", generation)]


def works(folder: Path) -> bool:
    """Tell whether the gcc and g++ in this folder compile."""
    return all(_compiles(name, str(folder / program)) for name, program in PROGRAMS.items())


def _compiles(name: str, program: str, generation: Path | None = None) -> bool:
    file, flags, source = _TRIALS[name]
    command: Sequence[str | Path] = ["/bin/sh", "-c", f"{program} {flags} -shared -fPIC {file} -o trial.so"]
    if generation:
        command = activated(generation, *command)
    # A CC in the login of whoever runs gpufleet says nothing about the jobs of others.
    environment = {key: value for key, value in isolated_environment().items() if key not in PROGRAMS}
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch, file), source)
        return run(command, 120, environment, scratch).code == 0


def files(generation: Path, python: str, folder: Path, unusable: Sequence[str]) -> dict[Path, str]:
    """Return the files that make the environment fall back on the compilers in `folder`.

    What one host of a shared prefix found unusable stays replaced for all, or they would rewrite each other's files.
    """
    replaced = sorted({*unusable, *_replaced(generation)})
    site = site_packages(generation, python)
    wanted = {
        site / f"{_MODULE}.py": _START_UP.format(programs=PROGRAMS, folder=str(folder), replaced=replaced),
        site / f"{_MODULE}.pth": f"import {_MODULE}\n",
        generation / RECORD: json.dumps({"format": COMPILER_FORMAT, "replaced": replaced}) + "\n",
    }
    header = _crypt_header(generation, python)
    if (generation / "include/crypt.h").exists() and "<crypt.h>" in read(header.with_name("Python.h")):
        wanted[header] = _CRYPT_HEADER
    return wanted


def _crypt_header(generation: Path, python: str) -> Path:
    return generation / f"include/python{python}/crypt.h"


def provide(wanted: dict[Path, str], check_mode: bool) -> bool:
    """Write the `files`, and tell whether any had to change."""
    changes = [ensure(path, text, check_mode) for path, text in wanted.items()]
    return any(changes)


def withdraw(generation: Path, python: str, check_mode: bool) -> bool:
    """Remove the `files`, and tell whether there were any."""
    site = site_packages(generation, python)
    present = [path for path in (site / f"{_MODULE}.pth", site / f"{_MODULE}.py", generation / RECORD) if path.exists()]
    if read(_crypt_header(generation, python)) == _CRYPT_HEADER.strip():
        present.append(_crypt_header(generation, python))
    if not check_mode:
        for path in present:
            path.unlink()
    return bool(present)


def _replaced(generation: Path) -> list[str]:
    record = read_json(generation / RECORD)
    if not record:  # there is none, or a power cut has emptied it
        return []
    if problem := format_problem(record, COMPILER_FORMAT):
        raise HostError(f"{generation / RECORD} {problem}")
    return list(record["replaced"])
