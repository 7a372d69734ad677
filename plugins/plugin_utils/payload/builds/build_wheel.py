"""Build one wheel, on a host or in an image, with the environment's Python (3.7 or later) and an activated toolkit.

The folder that holds this program's folder has:

job.json     `project` (its folder below source/), `flags`, `architectures`, `gpu_code`, `parallel` and `show_gpu`
source/      the project, and the objects that are kept for a build that resumes
objects/     a note for each finished object; `total` says how many there will be
watched      touched by whoever waits for the build. If that stops, the build does
dist/        the wheel
exit         the build's exit status, once it has ended
"""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from shlex import quote

import fatbin

PROGRAMS = Path(__file__).resolve().parent
FOLDER = PROGRAMS.parent
_PATIENCE = 180  # seconds; longer than the controller tries to mend a dropped connection


def _wrap(wrapper: Path, compiler: str) -> str:
    command = [sys.executable, "-I", "-S", str(PROGRAMS / "compiler_wrapper.py"), str(FOLDER), compiler]
    wrapper.write_text(f'#!/bin/sh\nexec {" ".join(map(quote, command))} "$@"\n')
    wrapper.chmod(0o755)
    return str(wrapper)


def _environment() -> dict[str, str]:
    """Return the build's variables. torch takes nvcc from CUDA_HOME alone, so that is a copy made of links."""
    real, home = Path(os.environ["CUDA_HOME"]), FOLDER / "cuda"
    shutil.rmtree(home, ignore_errors=True)
    (home / "bin").mkdir(parents=True)
    for path in (*real.iterdir(), *(real / "bin").iterdir()):
        name = str(path.relative_to(real))
        if name not in ("bin", "bin/nvcc", "bin/gcc", "bin/g++"):
            (home / name).symlink_to(path)
    (PROGRAMS / "sitecustomize.py").write_text("import build_hooks\n\nbuild_hooks.install()\n")
    compilers = {"CUDACXX": _wrap(home / "bin/nvcc", str(real / "bin/nvcc"))}
    for variable, name in (("CC", "gcc"), ("CXX", "g++")):
        found = shutil.which(os.environ[variable])
        if found:
            compilers[variable] = _wrap(home / "bin" / name, found)
    return {
        "FORCE_CUDA": "1",
        **os.environ,
        **compilers,
        "CUDA_HOME": str(home),
        "GPUFLEET_BUILD": str(FOLDER),
        "PATH": os.pathsep.join([str(home / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(PROGRAMS), os.environ.get("PYTHONPATH")])),
        "PYTHONUNBUFFERED": "1",
        "PIP_NO_INDEX": "1",
        "UV_OFFLINE": "1",
    }


def _command(project: Path, flags: list[str]) -> list[str]:
    """Run setup.py itself where it is in charge: pip has changed twice how it passes flags on, and uv never did."""
    pyproject = project / "pyproject.toml"
    text = pyproject.read_text(encoding="utf-8-sig") if pyproject.exists() else ""
    backend = re.search(r"""(?m)^\s*build-backend\s*=\s*["'](\w+)""", text)
    if (project / "setup.py").exists() and (flags or not backend or backend.group(1) == "setuptools"):
        return [sys.executable, "setup.py", "bdist_wheel", f"--dist-dir={FOLDER}/dist", *flags]
    options = ["--wheel", "--no-build-isolation", "--no-cache", f"--python={sys.executable}"]
    return ["uv", "build", *options, f"--out-dir={FOLDER}/dist", "."]


def _wait(process: subprocess.Popen[bytes]) -> int:
    watched = FOLDER / "watched"
    stamp, since = None, time.monotonic()  # a file server's clock may differ, so only a change of the stamp counts
    while True:
        try:
            return process.wait(5)
        except subprocess.TimeoutExpired:
            if not watched.exists():
                continue
        if watched.stat().st_mtime != stamp:
            stamp, since = watched.stat().st_mtime, time.monotonic()
        elif time.monotonic() - since > _PATIENCE:
            print("gpufleet: nobody waits for this build, so it stops. The next run resumes it.", flush=True)
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # this process has the exit status to write
            os.killpg(0, signal.SIGTERM)
            os.killpg(0, signal.SIGCONT)  # one that was suspended ends only then
            return process.wait() or 1


def _fault(project: Path, gpu_code: bool | None) -> str | None:
    """Say why the wheel is not what was asked for. With `gpu_code` None, the project's .cu files tell."""
    unpacked = FOLDER / "unpacked"
    shutil.rmtree(unpacked, ignore_errors=True)
    shutil.unpack_archive(str(next(FOLDER.glob("dist/*.whl"))), unpacked, "zip")
    libraries = fatbin.libraries(unpacked)
    if libraries and not any((FOLDER / "objects").iterdir()):
        return "its wheel holds libraries, but the build compiled nothing; name a ready wheel in gpufleet_prebuilt"
    if gpu_code is None:
        gpu_code = any(project.rglob("*.cu"))
    if gpu_code and not any(fatbin.architectures(str(library)) for library in libraries):
        return (
            "the build came out CPU-only; set the project's switch for CUDA in `variables`, "
            "or `gpu_code: false` if it compiles its kernels when they are first used"
        )
    return None


def build() -> int:
    job = json.loads((FOLDER / "job.json").read_text())
    project = FOLDER / "source" / job["project"]
    (FOLDER / "objects").mkdir(exist_ok=True)
    # setuptools would take a library whose linking was cut short for a finished one.
    for linked in (FOLDER / "dist", *project.glob("build/lib.*"), *project.glob("build/bdist.*")):
        shutil.rmtree(linked, ignore_errors=True)
    command = _command(project, job["flags"])
    code = _wait(subprocess.Popen(command, cwd=project, env=_environment(), close_fds=False))
    if code == -signal.SIGKILL:
        print("Killed")
    fault = None if code else _fault(project, job["gpu_code"])
    if fault:
        print(f"gpufleet: error: {fault}")
    return 1 if code or fault else 0


if __name__ == "__main__":
    status = build()
    sys.stdout.flush()
    (FOLDER / "exit").write_text(str(status))
    sys.exit(status)
