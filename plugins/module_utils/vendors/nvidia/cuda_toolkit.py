"""Fill a toolkit's folder with CUDA or cuDNN."""

from __future__ import annotations

import os
import re
import tempfile
from contextlib import contextmanager
from pathlib import Path
from shlex import quote
from typing import Iterator, Sequence

from ...common import archives, safe_paths
from ...common.errors import HostError
from ...common.files import read, write
from ...common.isolation import isolated_environment
from ...common.process import run_or_fail
from ...common.schema import ToolkitPlan
from ...prefix.toolkits import (
    cuda_exports,
    with_toolkit,
)

SYSTEM_LINK = Path("/usr/local/cuda")


@contextmanager
def system_link_kept() -> Iterator[None]:
    """Keep /usr/local/cuda as it is.

    NVIDIA's packages and runfiles point /usr/local/cuda at themselves. Put back what it meant before.
    """
    there, before = os.path.lexists(SYSTEM_LINK), SYSTEM_LINK.resolve()
    try:
        yield
    finally:
        if SYSTEM_LINK.is_symlink() and (not there or SYSTEM_LINK.resolve() != before):
            SYSTEM_LINK.unlink()
            if there:
                SYSTEM_LINK.symlink_to(before)


def install_cuda(folder: Path, plan: ToolkitPlan, parts: Sequence[Path]) -> None:
    home, tools = folder / "cuda", folder / "tools"
    if plan["home"]:
        safe_paths.require(Path(plan["home"]))
        home.symlink_to(plan["home"])
    elif plan["source"] == "conda-forge":
        home.mkdir()
        target = next(tools.glob("targets/*-linux"))
        for name, real in {"bin": tools / "bin", "include": target / "include", "lib64": target / "lib"}.items():
            (home / name).symlink_to(real)
    elif plan["source"] == "redist":
        for part in parts:
            archives.unpack(part, home)
        (home / "lib64").symlink_to("lib")  # nvcc looks there
    else:
        with tempfile.TemporaryDirectory(dir=folder) as scratch, system_link_kept():
            # --toolkit leaves out the driver. --override skips its check of the system's compiler.
            options = ["--silent", "--toolkit", "--override", f"--tmpdir={scratch}", f"--installpath={home}"]
            run_or_fail(
                "run NVIDIA's installer",
                ["sh", parts[0], *options],
                {**os.environ, "PATH": f"{tools}/bin:{os.defpath}"},
            )
    variables, paths = cuda_exports(folder)
    lines = [f"export {name}={quote(value)}" for name, value in variables.items()]
    lines.append(f'export PATH={quote(":".join(paths))}:"$PATH"')
    _write_activate(folder, lines)
    _prove(folder, plan["version"])


def _prove(folder: Path, version: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch, "kernel.cu"), "__global__ void fill(int *out) { *out = 1; }\nint main() { return 0; }\n")
        said = run_or_fail("run nvcc", with_toolkit(folder, "nvcc", "--version"))
        if f"release {version}," not in said:
            raise HostError(
                f"this is not CUDA {version}: nvcc says {said.strip().splitlines()[-2:]}; name the right file"
            )
        run_or_fail(
            f"compile a kernel with CUDA {version}",
            with_toolkit(folder, "nvcc", "kernel.cu"),
            isolated_environment(),
            scratch,
        )


def install_cudnn(folder: Path, plan: ToolkitPlan, parts: Sequence[Path]) -> None:
    archives.unpack(parts[0], folder)
    if not (folder / "lib").exists():  # before 8.3
        (folder / "lib").symlink_to("lib64")
    header = read(folder / "include/cudnn_version.h") or read(folder / "include/cudnn.h")
    found = ".".join(re.findall(r"#define CUDNN_(?:MAJOR|MINOR|PATCHLEVEL) (\d+)", header))
    if found != plan["version"]:
        raise HostError(
            f"{parts[0].name} holds cuDNN {found or 'of no version'}, not {plan['version']}; check cudnn_version"
        )
    # For building only. LD_LIBRARY_PATH would put this release ahead of the one that torch brings.
    paths = {"CPATH": "include", "LIBRARY_PATH": "lib", "LD_RUN_PATH": "lib"}
    lines = [f'export {name}={quote(str(folder / part))}"${{{name}:+:${name}}}"' for name, part in paths.items()]
    _write_activate(folder, [f"export CUDNN_HOME={quote(str(folder))}", *lines])


def _write_activate(folder: Path, lines: list[str]) -> None:
    write(folder / "activate", "# Written by gpufleet. Source it to compile.\n" + "\n".join(lines) + "\n")
