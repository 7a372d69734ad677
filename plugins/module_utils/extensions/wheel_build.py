"""Compile an extension into a wheel, in a process that the controller follows and that can be resumed.

The program that does it is payload/builds/build_wheel.py, which describes the build's folder.
"""

from __future__ import annotations

import fcntl
import json
import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Sequence

from ..common import archives, git_checkout, patching
from ..common.errors import HostError
from ..common.files import flush, read, read_json, write
from ..common.isolation import isolated_environment
from ..common.locking import file_lock
from ..common.process import run_or_fail
from ..common.resources import memory_mib
from ..common.schema import ExtensionRecipe, Values
from ..common.secret_variables import redact
from ..fetch import cache_marks, sdists
from ..fetch.delivery import Delivery, checked_out
from ..fetch.download import obtain
from ..prefix.store import site_packages
from ..prefix.toolkits import folder_of, record_of, with_toolkit
from . import build_log
from .installed import Extension

_JOB_VARIABLES = ("MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL")
_MEMORY_LIMITS = ("sys/fs/cgroup/memory.max", "sys/fs/cgroup/memory/memory.limit_in_bytes")


def job_count(mib_per_job: int, cpus: int, root: Path = Path("/")) -> int:
    """Count the compilers that memory holds. Swap counts half: it saves a build from the OOM killer, but slowly."""
    sizes = memory_mib(root)
    limits = [int(text) >> 20 for name in _MEMORY_LIMITS if (text := read(root / name)).isdigit()]
    memory = min([sizes.get("MemAvailable", 0), *limits]) + sizes.get("SwapFree", 0) // 2
    return max(1, min(cpus, memory // mib_per_job))


def switch_on(setup: str, switches: Sequence[Mapping[str, str]]) -> tuple[list[str], dict[str, str]]:
    """Return the flags and variables for this setup.py.

    A revision ignores a variable that it does not know, silently.
    """
    flags, variables = [], {}
    for switch in switches:
        if switch.get("variable") and re.search(rf"\b{re.escape(switch['variable'])}\b", setup):
            variables[switch["variable"]] = "1"
        elif switch.get("flag") and re.search(rf"""["']{re.escape(switch["flag"])}["']""", setup):
            flags.append(switch["flag"])
        else:
            names = " nor ".join(switch.values())
            raise HostError(
                f"this revision's setup.py knows neither {names}; leave that extension out, or use another commit"
            )
    return flags, variables


def job_of(recipe: ExtensionRecipe, arch_list: str, flags: Sequence[str] = ()) -> Values:
    """Return the content of a build's job.json."""
    gpu_code = recipe.get("gpu_code")
    if gpu_code is None and recipe.get("switches"):  # they may choose only parts that have none
        gpu_code = False
    return {
        "project": recipe.get("subdirectory") or ".",
        "flags": list(flags),
        "architectures": arch_list.replace(".", "").split(";"),
        "gpu_code": gpu_code,
        "parallel": bool(recipe.get("parallel")),
        "show_gpu": bool(recipe.get("show_gpu")),
    }


@dataclass(frozen=True)
class Build:
    extension: Extension

    @property
    def folder(self) -> Path:
        return self.extension.store.cache / "wheels" / self.extension.key / "build"

    @property
    def log(self) -> Path:
        return self.extension.store.root / "logs" / f"{self.extension.name}-build.log"

    @property
    def toolkit(self) -> Path:
        return folder_of(self.extension.store, f"cuda-{self.extension.plan['pins']['cuda']}")

    @property
    def jobs(self) -> int:
        return int(read_json(self.folder / "job.json").get("jobs", 1))

    def is_running(self) -> bool:
        """Tell whether the build's process lives. It holds a lock, which the kernel frees however it ends."""
        if read(self.folder / "exit") or not (self.folder / "running").exists():
            return False
        with (self.folder / "running").open("ab+") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def start(self, recipe: ExtensionRecipe, jobs: int, programs: Mapping[str, str], supply: Delivery) -> None:
        """Start or resume the build, unless it is running or done. `jobs` 0 takes as many as memory allows."""
        if self.is_running() or (read(self.folder / "exit") == "0" and any(self.folder.glob("dist/*.whl"))):
            return
        pins, generation = self.extension.plan["pins"], self.extension.generation
        if not (record_of(self.toolkit) or {}).get("fingerprint"):
            raise HostError(f"CUDA {pins['cuda']} is not installed; run the role cuda_toolkit for it first")
        jobs = jobs or job_count(recipe["mib_per_job"], len(os.sched_getaffinity(0)))
        project = self._prepare_source(recipe, supply)
        flags, switches = switch_on(read(project / "setup.py"), recipe["switches"])
        variables = {"TORCH_CUDA_ARCH_LIST": pins["arch_list"], **dict.fromkeys(_JOB_VARIABLES, str(jobs))}
        variables.update({**switches, **recipe["variables"]})
        if includes := self._includes(recipe.get("includes") or ()):
            variables["CPATH"] = ":".join(includes)
        write(self.folder / "job.json", json.dumps({**job_of(recipe, pins["arch_list"], flags), "jobs": jobs}))
        for name, text in programs.items():
            write(self.folder / "programs" / Path(name).name, text)
        assignments = [f"{name}={value}" for name, value in variables.items()]
        self._launch(["env", *assignments, generation / "bin/python", self.folder / "programs/build_wheel.py"])

    def _launch(self, command: Sequence[str | Path]) -> None:
        for name in ("exit", "running"):
            (self.folder / name).unlink(missing_ok=True)
        (self.folder / "watched").touch()
        write(self.log, "", 0o600)
        no_pruning = file_lock(self.extension.store.cache / ".lock", shared=True)
        with no_pruning as cache, file_lock(self.folder / "running") as running, self.log.open("ab") as log:
            subprocess.Popen(
                with_toolkit(self.toolkit, *command),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=isolated_environment(),
                cwd=self.folder,
                start_new_session=True,
                pass_fds=[cache.fileno(), running.fileno()],
            )

    def follow(self, seconds: float) -> Path | None:
        """Wait for the build. Return its wheel, or None if it is still running."""
        deadline = time.monotonic() + seconds
        while self.is_running():
            (self.folder / "watched").touch()
            if time.monotonic() > deadline:
                return None
            time.sleep(0.5)
        write(self.log, text := redact(read(self.log)) + "\n", 0o600)
        status = read(self.folder / "exit")
        if status == "0":
            built = next(self.folder.glob("dist/*.whl"))
            return Path(shutil.copy(built, self.folder.parent))
        advice, lines = build_log.explain(text, self.jobs) if status else ("its process was ended", [])
        kept = "; the next run keeps what is compiled" if self.progress()["done"] else ""
        summary = f"cannot compile {self.extension.name}{advice and f'; {advice}'}{kept}; the full log is {self.log}"
        raise HostError("\n".join([summary, *lines]))

    def progress(self) -> dict[str, int | None]:
        """Count the files that are compiled, and all there are. Only setuptools tells the second."""
        done, total = len(list(self.folder.glob("objects/*"))), int(read(self.folder / "total") or 0)
        return {"done": min(done, total or done), "total": total or None}

    def reject(self) -> None:
        """Have the next run make the wheel again, from the objects that there are."""
        (self.folder / "exit").unlink(missing_ok=True)

    def clear_up(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _prepare_source(self, recipe: ExtensionRecipe, supply: Delivery) -> Path:
        """Return the project's folder. An earlier build's is kept, if that had the same headers and compilers."""
        source, mark = self.folder / "source", self.folder / "prepared"
        project = source / (recipe.get("subdirectory") or ".")
        tools = f"{self.extension.generation} {(record_of(self.toolkit) or {})['fingerprint']}"
        if read(mark) == tools:
            return project
        shutil.rmtree(self.folder.parent, ignore_errors=True)
        source.mkdir(parents=True)
        (self.folder.parent / cache_marks.MARK).touch()
        self._fetch(recipe, source, supply)
        if recipe["patch"]:
            patching.apply(recipe["patch"], source)
        if not any((project / name).is_file() for name in ("setup.py", "pyproject.toml")):
            where = recipe.get("subdirectory") or "its top folder"
            raise HostError(f"the source has no setup.py or pyproject.toml in {where}; check it, and `subdirectory`")
        flush(source)
        write(mark, tools)
        return project

    def _includes(self, folders: Sequence[str]) -> list[str]:
        generation = self.extension.generation
        found = [site_packages(generation, self.extension.plan["pins"]["python"]) / folder for folder in folders]
        # An older Python.h includes crypt.h, which the environment has and the compiler's sysroot does not.
        headers = generation / "include"
        if (headers / "crypt.h").exists() and any("<crypt.h>" in read(path) for path in headers.glob("*/Python.h")):
            found.append(self.folder / "include")
            if not (found[-1] / "crypt.h").exists():  # a newer file would have ninja compile everything again
                write(found[-1] / "crypt.h", read(headers / "crypt.h") + "\n")
        return list(map(str, found))

    def _fetch(self, recipe: ExtensionRecipe, target: Path, supply: Delivery) -> None:
        source, downloads = recipe["source"], self.extension.store.cache / "downloads"
        if "setup" in source:
            write(target / "setup.py", source["setup"])
        elif "package" in source:
            archives.unpack(sdists.fetch(source, self.extension.generation, supply.sources("pypi"), downloads), target)
        elif "location" in source:
            archives.unpack(obtain({"location": source["location"], "sha256": source["sha256"]}, downloads), target)
        elif not checked_out(supply, target):
            what = f"check out {source['git']} at {source['commit']}"
            environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
            for step in git_checkout.for_extension(source["git"], source["commit"], recipe.get("submodules")):
                run_or_fail(what, with_toolkit(self.toolkit, "git", *step), environment, target)
