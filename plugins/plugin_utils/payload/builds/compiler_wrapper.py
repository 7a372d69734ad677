"""Stand in front of nvcc, gcc and g++ during a build: compiler_wrapper.py BUILD_FOLDER COMPILER ARGUMENT...

It makes nvcc compile for the planned architectures, in one thread. It also notes each finished object, which gives
the build its progress, and lets it resume where setuptools would start again. It runs on Python 3.7 or later.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Sequence

_ARCHITECTURE_OPTIONS = ("-gencode", "--generate-code", "-arch", "--gpu-architecture", "-code", "--gpu-code")
_THREAD_OPTIONS = ("-t", "--threads")
_FOR_ONE_ARCHITECTURE = {"-ptx", "--ptx", "-cubin", "--cubin", "-E", "--preprocess"}
_SOURCE_ENDINGS = (".cu", ".cpp", ".cc", ".cxx", ".c")
_NESTED = "GPUFLEET_INSIDE_COMPILER"  # nvcc calls gcc for its own temporary files


def _take_out(arguments: Sequence[str], options: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the other arguments, and the values of these options."""
    others, values = [], []
    remaining = iter(arguments)
    for argument in remaining:
        option, equals, value = argument.partition("=")
        if option in options:
            values.append(value if equals else next(remaining, ""))
        else:
            others.append(argument)
    return others, values


def for_the_plan(arguments: Sequence[str], planned: Sequence[str]) -> list[str]:
    """Rewrite nvcc's arguments for the planned architectures, which are written like 61.

    Code for an architecture with a letter, such as 90a, compiles for no other. So a project's letter is kept, and a
    file that has only such architectures is left as it is if the plan has none of them.
    """
    arguments = [argument for argument in _take_out(arguments, _THREAD_OPTIONS)[0] if not re.match(r"-t\d", argument)]
    others, values = _take_out(arguments, _ARCHITECTURE_OPTIONS)
    has_kernels = bool(values) or any(argument.endswith(".cu") for argument in arguments)
    if not has_kernels or _FOR_ONE_ARCHITECTURE.intersection(arguments):
        return arguments
    named = re.findall(r"(?:sm|compute)_(\d+)([af]?)", " ".join(values))
    letters = {number: letter for number, letter in named if letter}
    if named and all(letter for _, letter in named):
        planned = [number for number in planned if number in letters]
    if not planned:
        return arguments
    targets = [number + letters.get(number, "") for number in planned]
    return [*others, *(f"-gencode=arch=compute_{target},code=sm_{target}" for target in targets)]


def _stamp(output: Path) -> str:
    about = output.stat()
    return f"{about.st_size} {about.st_mtime_ns}"


@contextmanager
def _turn(folder: Path) -> Iterator[None]:
    """Wait until fewer compilers run than GPUFLEET_COMPILERS allows, if that is set. Each holds a lock."""
    allowed = int(os.environ.get("GPUFLEET_COMPILERS", 0))
    while allowed:
        for number in range(allowed):
            with (folder / f"compiler-{number}.lock").open("ab") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                yield
                return
        time.sleep(0.2)
    yield


def _compile(command: Sequence[str], sources: Sequence[Path], output: Path, notes: Path) -> int:
    """Run the compiler, unless this very command has made the object that is there."""
    inputs = hashlib.sha256(json.dumps(command).encode())
    for source in sources:
        inputs.update(source.read_bytes())
    note = notes / inputs.hexdigest()
    if "-c" in command and note.exists() and output.exists() and note.read_text() == _stamp(output):
        print(f"gpufleet: {sources[0].name} is compiled already", flush=True)
        return 0
    with _turn(notes.parent):
        code = subprocess.call(command, env={**os.environ, _NESTED: "1"})
    if code == -9:
        print("Killed", flush=True)
    if code == 0 and output.is_file():
        with output.open("rb") as file:
            os.fsync(file.fileno())  # or after a power cut ninja would link an empty object
        note.write_text(_stamp(output))
    return code


def main() -> None:
    folder, compiler, *arguments = sys.argv[1:]
    if Path(compiler).name == "nvcc":
        arguments = for_the_plan(arguments, json.loads(Path(folder, "job.json").read_text())["architectures"])
    others, outputs = _take_out(arguments, ["-o", "--output-file"])
    sources = [Path(name) for name in others if name.endswith(_SOURCE_ENDINGS) and os.path.isfile(name)]
    if _NESTED in os.environ or not sources or not outputs:
        os.execv(compiler, [compiler, *arguments])
    sys.exit(_compile([compiler, *arguments], sources, Path(outputs[-1]), Path(folder, "objects")))


if __name__ == "__main__":
    main()
