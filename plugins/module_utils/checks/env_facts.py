"""Collect what bears on the health of a Python environment. It judges nothing and writes nothing."""

from __future__ import annotations

import inspect
import json
import os
import re
import shutil
from pathlib import Path
from typing import Iterator, Mapping, Sequence

from ..binaries import elf
from ..common import safe_paths
from ..common.errors import HostError
from ..common.files import read
from ..common.process import run
from ..common.schema import Values
from ..prefix.activation import activated
from ..prefix.store import Store, has_torch, read_state
from . import torch_probe

_SYSTEM_LIBRARIES = ("usr/lib/x86_64-linux-gnu", "usr/lib/aarch64-linux-gnu", "usr/lib64")
_NO_EXTENSIONS = ("torch", "functorch", "nvidia", "triton", "__pycache__")
_OUTPUT_LIMIT = 20_000


def environments(python: str | None, prefix: str, timeout: float) -> list[Values]:
    """Examine the named Python; or else gpufleet's own with torch, and the first Python on PATH that has torch."""
    if python:
        program = os.path.join(python, "bin/python") if os.path.isdir(python) else python
        safe_paths.require(Path(shutil.which(program) or program))
        described = _ask([program], timeout)
        if "python" not in described:
            said = described["output"].strip().rpartition("\n")[2] or "it gave no answer"
            raise HostError(f"{python} is not a Python of 3.7 or later ({said}); name an interpreter or an environment")
        return [_examine(python, [program], described, timeout)]
    store = Store(prefix)
    with_torch = [name for name in store.names() if has_torch(read_state(store.link(name))["plan"])]
    own = {name: activated(store.link(name), "python") for name in with_torch}
    found = [_examine(name, command, _ask(command, timeout), timeout) for name, command in own.items()]
    programs = (Path(folder, name) for folder in os.get_exec_path() for name in ("python3", "python"))
    for candidate in (path for path in programs if os.access(path, os.X_OK) and safe_paths.allows(path)):
        described = _ask([candidate], timeout)
        if folder := described.get("torch_folder"):
            if all(os.path.realpath(folder) != os.path.realpath(each["torch_folder"] or "") for each in found):
                found.append(_examine(str(candidate), [candidate], described, timeout))
            break
    return found


def driver_libraries(root: Path = Path("/")) -> dict[str, str]:
    """Return the release of each of the driver's libraries, by its file."""
    names = ("libcuda.so.1", "libnvidia-ml.so.1")
    files = ((root / folder / name).resolve() for folder in _SYSTEM_LIBRARIES for name in names)
    matches = (re.search(r"\.so\.(\d{3}\.\d+(\.\d+)?)$", str(path)) for path in files if path.exists())
    return {match.string: match[1] for match in matches if match}


def _ask(command: Sequence[str | Path], timeout: float, *arguments: str) -> Values:
    quiet = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "CUDA_CACHE_DISABLE": "1"}
    result = run([*command, "-c", inspect.getsource(torch_probe), *arguments], timeout, quiet, "/")
    answer = re.compile(rf"^{torch_probe.MARK}(\{{.*\}})$", re.MULTILINE)
    facts = {key: value for line in answer.findall(result.output) for key, value in json.loads(line).items()}
    return {**facts, "output": answer.sub("", result.output).strip()[-_OUTPUT_LIMIT:], "timed_out": result.code is None}


def _examine(name: str, command: Sequence[str | Path], described: Values, timeout: float) -> Values:
    folders = [Path(folder) for folder in described.get("folders", ())]
    facts = {"name": name, "torch_folder": None, **described, "packages": _packages(folders), "torch": None}
    if not facts["torch_folder"]:
        return facts
    torch, variables = Path(facts["torch_folder"]), facts["variables"]
    extensions = list(_extensions([*folders, *_editable(folders)]))
    loaded = _ask(command, timeout, "load", *(extension["path"] for extension in extensions))
    built = dict(re.findall(r"^(__version__|cuda|hip)\b[^=\n]*= *['\"](.*)['\"]", read(torch / "version.py"), re.M))
    metadata = "".join(read(path) for path in torch.parent.glob("torch-*.dist-info/METADATA"))
    return {
        **facts,
        "torch": {
            "version": built.get("__version__"),
            "cuda": built.get("cuda"),
            "hip": built.get("hip"),
            "requires": dict(re.findall(r"^Requires-Dist: (nvidia-[\w-]+) *\(?==([\d.]+)", metadata, re.MULTILINE)),
            "architectures": loaded.get("architectures") or _machine_code(torch),
            **{key: loaded.get(key) for key in ("imported", "cxx11_abi", "cuda_works", "output", "timed_out")},
        },
        "extensions": [{**each, "error": loaded.get(f"error {each['path']}")} for each in extensions],
        "twins": list(_twins(torch, variables.get("LD_LIBRARY_PATH", ""), loaded.get("loaded", ()))),
        **_compilers(variables, timeout),
    }


def _machine_code(torch: Path) -> list[str]:
    files = [torch / "lib/libtorch_cuda_cu.so", torch / "lib/libtorch_cuda.so"]
    held = next(filter(None, map(elf.gpu_code, files)), [])
    return [name for name in held if name.startswith("sm_")]  # its PTX covers a few files alone


def _packages(folders: Sequence[Path]) -> dict[str, str]:
    """Return versions by name. Of two copies, the one that Python finds first."""
    found: dict[str, str] = {}
    for path in (path for folder in folders for path in sorted(folder.glob("*-*.*-info"))):
        name, version = path.stem.split("-")[:2]
        found.setdefault(re.sub(r"[_.]+", "-", name).lower(), version)
    return found


def _editable(folders: Sequence[Path]) -> Iterator[Path]:
    for record in (path for folder in folders for path in folder.glob("*.dist-info/direct_url.json")):
        text = read(record)
        if re.search(r'"editable": *true', text) and (url := re.search(r'"file://([^"]+)"', text)):
            yield Path(url[1])


def _extensions(folders: Sequence[Path]) -> Iterator[Values]:
    """Yield the libraries that link to torch."""
    for folder in dict.fromkeys(folders):
        installed = folder.name.endswith("-packages")
        for here, below, files in os.walk(folder):
            # A source tree may hold data sets and build folders, so there only packages are entered.
            below[:] = [
                name
                for name in sorted(below)
                if name not in _NO_EXTENSIONS and (installed or os.path.exists(os.path.join(here, name, "__init__.py")))
            ]
            for path in (Path(here, name) for name in sorted(files) if name.endswith(".so")):
                needs = elf.needed(path)
                if any(name.startswith(("libtorch.", "libtorch_", "libc10")) for name in needs):
                    package = path.relative_to(folder).parts[0].partition(".")[0]
                    code = elf.gpu_code(path)
                    yield {"package": package, "path": str(path), "needs": needs, "architectures": code}


def _twins(torch: Path, search_path: str, loaded: Sequence[str]) -> Iterator[Values]:
    """Yield each library of torch's wheels that has a namesake of another size on LD_LIBRARY_PATH."""
    for own in sorted([*torch.glob("lib/lib*.so*"), *torch.parent.glob("nvidia/*/lib/lib*.so*")]):
        namesakes = (Path(folder, own.name) for folder in search_path.split(":") if folder)
        other = next((path for path in namesakes if os.path.isfile(path)), None)
        if other and own.is_file() and other.stat().st_size != own.stat().st_size:
            real = {"own": str(own.resolve()), "other": str(other.resolve())}
            used = next((key for key in ("other", "own") if real[key] in loaded), None)
            yield {"name": own.name, "folder": str(other.parent), **real, "loaded": used}


def _compilers(variables: Mapping[str, str], timeout: float) -> Values:
    """Return the nvcc that torch's extension builder would take, and the gcc that this nvcc would run."""
    search = variables.get("PATH", os.defpath)
    home = variables.get("CUDA_HOME") or variables.get("CUDA_PATH")
    nvcc = f"{home}/bin/nvcc" if home else shutil.which("nvcc", path=search) or "/usr/local/cuda/bin/nvcc"
    release = re.search(r"release (\d+\.\d+)", safe_paths.version_of(nvcc, timeout))
    if not release:
        return {"nvcc": None, "gcc": None, "cuda_home": home}
    top = Path(nvcc).resolve().parent.parent
    headers = [top / "include/crt/host_config.h", *top.glob("targets/*/include/crt/host_config.h")]
    limit = re.search(r"gcc versions later than (\d+)", "".join(map(read, headers)))
    chosen = re.search(r"-ccbin[ =](\S+)", variables.get("NVCC_PREPEND_FLAGS", ""))
    named = variables.get("CC") or (chosen and chosen[1]) or variables.get("NVCC_CCBIN")
    # nvcc looks beside itself first. Debian's is a wrapper around one in a folder with a fitting gcc.
    beside = "/usr/lib/nvidia-cuda-toolkit/bin" if nvcc == "/usr/bin/nvcc" else str(top / "bin")
    gcc = shutil.which(named or "gcc", path=f"{beside}:{search}")
    said = safe_paths.version_of(gcc, timeout) if gcc else ""
    version = None if "clang" in said else re.search(r"\s(\d+\.\d+\.\d+)", said)
    return {
        "nvcc": {"path": nvcc, "version": release[1], "gcc_max": int(limit[1]) if limit else None},
        "gcc": {"path": gcc, "version": version[1]} if version else None,
        "cuda_home": home,
    }
