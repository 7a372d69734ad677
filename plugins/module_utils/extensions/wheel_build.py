"""Compile a torch extension into a wheel, check that a wheel fits, and install it into an environment."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Mapping, Sequence

from ..binaries import fatbin
from ..common import archives, git_checkout, patching, safe_paths
from ..common.errors import HostError
from ..common.files import flush, read, read_json, write
from ..common.formats import WHEEL_FORMAT
from ..common.isolation import isolated_environment
from ..common.process import run, run_or_fail
from ..common.resources import memory_mib
from ..common.schema import BuiltPlan, Values
from ..common.secret_variables import redact
from ..fetch.credentials import SYSTEM_CA_BUNDLES, with_login
from ..fetch.delivery import Delivery, checked_out
from ..fetch.download import find, obtain
from ..prefix.activation import activated
from ..prefix.store import WHEEL_RECORDS, Store, installed, read_state, site_packages
from ..prefix.toolkits import folder_of, record_of, with_toolkit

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


@dataclass(frozen=True)
class Extension:
    store: Store
    generation: Path
    name: str
    key: str
    modules: Sequence[str]

    @property
    def plan(self) -> BuiltPlan:
        plan: BuiltPlan = read_state(self.generation)["plan"]
        return plan

    @property
    def record(self) -> Path:
        return self.generation / WHEEL_RECORDS / f"{self.name}.json"

    def recorded(self) -> dict[str, str]:
        """Return what was installed under this name, if it is still there."""
        record = read_json(self.record)
        return record if record.get("distribution") in installed(self.generation, self.plan["pins"]["python"]) else {}

    def compile(self, recipe: Values, supply: Delivery) -> tuple[Path, int]:
        """Compile the wheel. Return it, and the number of jobs that built it."""
        pins = self.plan["pins"]
        toolkit = folder_of(self.store, f"cuda-{pins['cuda']}")
        if not (record_of(toolkit) or {}).get("fingerprint"):
            raise HostError(f"CUDA {pins['cuda']} is not installed; run the role cuda_toolkit for it first")
        jobs = recipe["jobs"] or job_count(recipe["mib_per_job"], len(os.sched_getaffinity(0)))
        output = self.store.cache / "wheels" / self.key
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir(parents=True)
        with tempfile.TemporaryDirectory(dir=output) as scratch:
            source = Path(scratch)
            self._fetch(recipe["source"], toolkit, source, supply)
            if recipe["patch"]:
                patching.apply(recipe["patch"], source)
            if not (source / "setup.py").is_file():
                raise HostError("the source has no setup.py at its top; check the repository or archive")
            flags, switches = switch_on(read(source / "setup.py"), recipe["switches"])
            variables = {
                "TORCH_CUDA_ARCH_LIST": pins["arch_list"],
                "MAX_JOBS": str(jobs),
                **switches,
                **recipe["variables"],
            }
            if includes := self._includes(recipe.get("includes") or (), source):
                variables["CPATH"] = ":".join(includes)
            # setup.py itself, since pip has changed twice how it passes such flags on, and uv never did.
            build: list[str | Path] = [
                self.generation / "bin/python",
                "setup.py",
                "bdist_wheel",
                f"--dist-dir={output}",
                *flags,
            ]
            assignments = [f"{name}={value}" for name, value in variables.items()]
            result = run(with_toolkit(toolkit, "env", *assignments, *build), env=isolated_environment(), cwd=source)
        log = self.store.root / "logs" / f"{self.name}-build.log"
        write(log, redact(result.output), 0o600)
        if result.code != 0:
            killed = re.search(r"Killed|code=137|out of memory", result.output)
            advice = f"; {jobs} jobs ran out of memory, so use fewer or add swap" if killed else ""
            errors = re.findall(r"^.*\berror\b.*$", result.output, re.MULTILINE)[:5]
            raise HostError(
                f"cannot compile {self.name}{advice}; the full log is {log}\n" + ("\n".join(errors) or result.tail())
            )
        return next(output.glob("*.whl")), jobs

    def _includes(self, folders: Sequence[str], source: Path) -> list[str]:
        python = self.plan["pins"]["python"]
        found = [site_packages(self.generation, python) / folder for folder in folders]
        # An older Python.h includes crypt.h, which the environment has and the compiler's sysroot does not.
        headers = self.generation / "include"
        if (headers / "crypt.h").exists() and any("<crypt.h>" in read(path) for path in headers.glob("*/Python.h")):
            found.append(source / ".gpufleet-include")
            write(found[-1] / "crypt.h", read(headers / "crypt.h") + "\n")
        return list(map(str, found))

    def _fetch(self, source: Mapping[str, str], toolkit: Path, target: Path, supply: Delivery) -> None:
        if "setup" in source:
            write(target / "setup.py", source["setup"])
        elif "package" in source:
            cached = find(source["sha256"], self.store.cache / "downloads")
            archives.unpack(cached or self._release(source, toolkit, supply.sources("pypi")), target)
        elif "location" in source:
            archives.unpack(
                obtain({"location": source["location"], "sha256": source["sha256"]}, self.store.cache / "downloads"),
                target,
            )
        elif not checked_out(supply, target):
            what = f"check out {source['git']} at {source['commit']}"
            for step in git_checkout.steps(source["git"], source["commit"]):
                run_or_fail(
                    what, with_toolkit(toolkit, "git", *step), {**os.environ, "GIT_TERMINAL_PROMPT": "0"}, target
                )

    def _release(self, source: Mapping[str, str], toolkit: Path, indexes: Sequence[str]) -> Path:
        """Download a source release from the package index.

        pip checks its hash, then runs its setup.py, which needs nvcc.
        """
        folder = self.store.cache / "downloads" / source["sha256"]
        write(
            folder / "requirement.txt", f"{source['package']}=={source['version']} --hash=sha256:{source['sha256']}\n"
        )
        options = ["--no-deps", "--no-build-isolation", "--no-binary=:all:", "--no-cache-dir", "-r", "requirement.txt"]
        command = with_toolkit(toolkit, self.generation / "bin/python", "-m", "pip", "download", *options)
        environment = isolated_environment()
        for name, urls in (("PIP_INDEX_URL", indexes[:1]), ("PIP_EXTRA_INDEX_URL", indexes[1:])):
            if any(urls):
                environment[name] = " ".join(map(with_login, urls))
        bundle = next((path for path in SYSTEM_CA_BUNDLES if os.path.exists(path)), None)
        run_or_fail(
            f"fetch {source['package']}", command, {**({"PIP_CERT": bundle} if bundle else {}), **environment}, folder
        )
        return next(folder.glob("*.tar.gz"))

    def misfit(self, wheel: Path) -> str | None:
        """Say why a wheel does not fit: it lacks a module or code for a GPU, or was built for another torch."""
        with tempfile.TemporaryDirectory(dir=self.store.cache) as folder:
            try:
                shutil.unpack_archive(wheel, folder, "zip")
            except (shutil.ReadError, zipfile.BadZipFile):
                return "it is not a whole wheel"
            for module in self.modules:
                library = next(Path(folder).glob(f"{module.replace('.', '/')}.*so"), None)
                if library is None:
                    return f"it lacks the compiled module {module}"
                held = fatbin.architectures(str(library))
                if lacking := [
                    cc for cc in self.plan["capabilities"] if held and not any(fatbin.runs_on(sm, cc) for sm in held)
                ]:
                    return f"{module} holds no code for compute capability {lacking[0]}"
                # By file, so that the package's own imports, which may not be installed yet, play no part.
                load = "import sys, torch, importlib.machinery as m; m.ExtensionFileLoader(*sys.argv[1:]).load_module()"
                result = run(
                    activated(self.generation, "python", "-c", load, module, library),
                    600,
                    isolated_environment(),
                    folder,
                )
                if result.code != 0:
                    return f"{module} does not load with this torch: {result.tail(1)}"
        return None

    def install(self, wheel: Path) -> None:
        """Install from the file alone. PyPI's `apex` is another project, so no index is ever asked."""
        python = self.plan["pins"]["python"]
        project = wheel.name.split("-")[0].lower()
        self.record.unlink(missing_ok=True)
        for dist_info in site_packages(self.generation, python).glob("*.dist-info"):
            is_torn = not all(read(dist_info / name) for name in ("METADATA", "RECORD", "WHEEL"))
            if is_torn and dist_info.name.split("-")[0].lower() == project:  # by a power cut; uv could not uninstall it
                shutil.rmtree(dist_info)
        self._uv("install", "--no-index", "--no-deps", "--no-cache", "--reinstall", wheel)
        safe_paths.seal(self.generation)
        flush(self.generation)
        distribution = next(
            name for name in installed(self.generation, python) if name.split("-")[0].lower() == project
        )
        record = {"format": WHEEL_FORMAT, "key": self.key, "distribution": distribution, "modules": list(self.modules)}
        write(self.record, json.dumps(record, indent=1) + "\n")

    def remove(self) -> None:
        self._uv("uninstall", self.recorded()["distribution"].split("-")[0])
        self.record.unlink()

    def _uv(self, action: str, *arguments: str | Path) -> None:
        command = activated(self.generation, "uv", "pip", action, f"--python={self.generation}/bin/python", *arguments)
        run_or_fail(f"{action} {self.name}", command, isolated_environment(), self.generation)


def replaces_live(store: Store, environment: str, name: str, key: str) -> bool:
    """Tell whether the live generation holds another build of an extension. Refuse one that a rollback has left."""
    live = store.live(environment)
    if live is None:
        return False
    extension = Extension(store, live, store.link(name).name, key, ())
    if extension.recorded().get("key") in (None, key):
        return False
    left = replace(extension, generation=live.with_name(store.left(environment).get("generation", "0")))
    if left.record.exists() and left.recorded().get("key") == key:
        store.refuse_return(environment, f"build of {name}")
    return True
