"""A Dockerfile that needs no context and builds what a host would get, from the same lock, in /opt/gpufleet."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from shlex import join, quote

from ...module_utils.common import git_checkout
from ...module_utils.common.formats import STATE_FORMAT
from ...module_utils.common.schema import CondaLock, Lock, SourcePackage, StackPlan
from ...module_utils.envs.builder import UV_INSTALL, requirements, stages
from ...module_utils.envs.convergence import Spec
from ...module_utils.envs.pure_wheels import OLD_TOOLS
from ...module_utils.envs.source_packages import EDITABLE
from ...module_utils.prefix import micromamba, toolkits
from ...module_utils.prefix.activation import activation_files
from ...module_utils.prefix.store import STATE, site_packages
from ..catalogue import loader
from ..common.errors import InputError
from ..common.schema import ToolkitOptions
from ..extensions import recipes
from ..inputs.host import Host
from ..locks.locker import Locker
from ..vendors.nvidia.toolkit_plan import plan_toolkit
from . import docker_extensions, env_files, own_builds
from .docker_steps import PATCH, PREFIX, inside, run, write

_TOOLS = """RUN set -e; command -v curl && command -v bzip2 && command -v patch && exit; \\
    if command -v apt-get; then apt-get update; \\
    apt-get install -y --no-install-recommends ca-certificates curl bzip2 patch; \\
    rm -rf /var/lib/apt/lists/*; else yum install -y bzip2 patch tar; yum clean all; fi"""


@dataclass(frozen=True)
class Dockerfile:
    name: str
    stack: StackPlan
    lock: Lock
    locker: Locker
    sources: Mapping[str, str | None]
    folder: str | Path | None

    @property
    def root(self) -> Path:
        return PREFIX / "generations" / self.name / "1"

    def text(self, base: str | None) -> str:
        return "\n\n".join([f"ARG BASE={self.base(base)}\nFROM ${{BASE}}", *self.steps()]) + "\n"

    def base(self, named: str | None) -> str:
        base = named or (self.stack["install"]["docker"] or {}).get("base") or "debian:12"
        if not re.fullmatch(r"\w[\w./:@-]*", base):
            raise InputError(f"{base!r} is not the name of an image; write it like debian:12")
        return base

    def steps(self) -> Iterator[str]:
        yield _TOOLS
        python, toolkit = self.stack["pins"]["python"], self.stack["install"]["toolkit"]
        addresses = {"CONDA_CHANNEL": "conda", "PYPI_INDEX": "pypi", "PYTORCH_INDEX": "pytorch"}
        yield "\n".join(f"ARG {name}={quote((self.sources[key] or '').rstrip('/'))}" for name, key in addresses.items())
        yield _conda(micromamba.part_of(self.lock), self.root)
        builds = [*recipes.builds(self.stack, self.lock), *own_builds.builds(self.stack, self.lock, self.folder)]
        if toolkit or builds:
            yield from self._toolkit()
        variables, paths = toolkits.cuda_exports(PREFIX / "toolkits" / toolkit) if toolkit else ({}, [])
        own = activation_files(self.root, python, {**variables, **self.stack["environment"]}, paths)
        yield run(*(write(self.root / path, text) for path, text in own.items()))
        yield self._wheels()
        yield from self._source()
        yield from map(self._source_package, self.lock["request"].get("sources", ()))
        for build in builds:
            yield from docker_extensions.steps(build, self.stack, self.root)
        for path, text in env_files.files(self.stack).items():
            steps = [write(self.root / path, text)]
            if path.startswith("bin/"):
                steps.append(f"chmod +x {self.root / path}")
            yield run(*steps)
        plan = {**Spec(self.name, self.stack, self.lock, None, {}).plan, "docker": None, "editable": False}
        if local := {package["name"] for package in self.stack["install"].get("local", ())}:
            plan |= {"local": [], "packages": sorted(set(self.stack["install"]["packages"]) - local)}
        state = {"format": STATE_FORMAT, "name": self.name, "fingerprint": "exported", "plan": plan, "packages": []}
        yield run(
            *(
                inside(self.root, f"python -c {quote(f'import {module}')}")
                for module in self.stack["install"]["imports"]
            ),
            write(self.root / STATE, json.dumps(state, indent=1)),
            f"mkdir -p {PREFIX}/envs",
            f"ln -s {self.root} {PREFIX}/envs/{self.name}",
        )
        entry = json.dumps(["/bin/sh", "-c", '. "$0" && exec "$@"', f"{self.root}/bin/activate"])
        yield f"ENV PATH={self.root}/bin:$PATH NVIDIA_DRIVER_CAPABILITIES=compute,utility"
        yield f'ENTRYPOINT {entry}\nCMD ["bash"]'

    def _toolkit(self) -> Iterator[str]:
        pins, request = self.stack["pins"], self.lock["request"]
        host = Host(self.name, glibc=request["glibc"], machine=request["machine"])
        options: ToolkitOptions = {"version": pins.get("cuda", ""), "source": "auto", "libraries": True, "runfiles": []}
        plan = plan_toolkit(host, [], options, loader.load()) if "cuda" in pins else {}
        if plan.get("source") != "conda-forge":
            raise InputError(
                f"an image of {self.name} needs a toolkit from conda-forge, which has CUDA 12 and later; pin one"
            )
        folder = PREFIX / "toolkits" / plan["name"]
        yield _conda(
            micromamba.part_of(self.locker.tools(plan["name"], plan["lock_request"] or {})[0]), folder / "tools"
        )
        parts = {"bin": "bin", "include": "targets/*-linux/include", "lib64": "targets/*-linux/lib"}
        yield run(
            f"mkdir {folder}/cuda",
            *(f"ln -s {folder}/tools/{real} {folder}/cuda/{name}" for name, real in parts.items()),
        )

    def _wheels(self) -> str:
        steps = []
        for row in (row for row in self.lock["wheels"] if row.get("pure")):
            build = '--build-isolation --require-hashes ${PYPI_INDEX:+--default-index="$PYPI_INDEX"} -r /tmp/wheels.txt'
            with_old_tools = self._uv(f"{build} --build-constraints /tmp/tools.txt")
            steps += [write(Path("/tmp/wheels.txt"), requirements([row])), write(Path("/tmp/tools.txt"), OLD_TOOLS)]
            steps += [f"{self._uv(build)} || {with_old_tools}", "rm /tmp/tools.txt"]
        for _, index, rows, options in stages(self.lock):
            index = "pypi" if index == "other" else index  # those name their files
            url = f"$PYTORCH_INDEX/{self.lock['request']['torch_variant']}" if index == "pytorch" else "$PYPI_INDEX"
            chosen = f'${{{index.upper()}_INDEX:+--default-index="{url}"}}'
            steps += [
                write(Path("/tmp/wheels.txt"), requirements(rows)),
                self._uv(f"{join(options)} {chosen} -r /tmp/wheels.txt"),
            ]
        return run(*steps, "rm /tmp/wheels.txt")

    def _source(self) -> Iterator[str]:
        git, patch = self.lock["git"], env_files.patch(self.stack, self.folder)
        target = Path("/tmp/source") if git else site_packages(self.root, self.stack["pins"]["python"])
        steps = [f"mkdir -p {target}", f"cd {target}"]
        if git:
            commands = git_checkout.steps(git["url"], git["commit"], git.get("submodules"))
            steps += [inside(self.root, join(["git", *command])) for command in commands]
        if patch:
            apply = f"{PATCH} /tmp/changes.patch"
            optional = f"if {apply} --dry-run; then {apply}; fi"
            steps += [
                write(Path("/tmp/changes.patch"), patch),
                optional if self.stack["install"]["patch_optional"] else apply,
            ]
        steps += [self._uv(".")] if git else []
        if git or patch:
            yield run(*steps, "rm -rf /tmp/source /tmp/changes.patch")

    def _source_package(self, source: SourcePackage) -> str:
        if "git" not in source or not source.get("editable"):
            return run(self._uv(f"--no-sources {quote(as_requirement(source))}"))
        folder = PREFIX / "src" / source["name"]
        steps = [
            inside(self.root, join(["git", *step])) for step in git_checkout.steps(source["git"], source["commit"])
        ]
        install = self._uv(join(["--no-sources", *EDITABLE, source.get("subdirectory", ".")]))
        return run(f"mkdir -p {folder}", f"cd {folder}", *steps, install)

    def _uv(self, arguments: str) -> str:
        return inside(
            self.root, f"UV_SYSTEM_CERTS=1 {join(UV_INSTALL)} --no-cache --python={self.root}/bin/python {arguments}"
        )


def as_requirement(source: SourcePackage) -> str:
    place = f"git+{source['git']}@{source['commit']}" if "git" in source else source["url"]
    return f"{source['name']} @ {place}" + (
        f"#subdirectory={source['subdirectory']}" if "subdirectory" in source else ""
    )


def _conda(conda: CondaLock, prefix: Path) -> str:
    """Write the step that installs conda packages.

    micromamba does not check the hashes of an explicit list, so sha256sum does.
    """
    rows = micromamba.rows_of(conda)
    return run(
        write(Path("/tmp/conda/sums"), "\n".join(f"{row['sha256']}  {row['file']}" for row in rows)),
        "cd /tmp/conda",
        'while read -r _ file; do curl -fsSL --retry 3 --create-dirs -o "$file" "$CONDA_CHANNEL/$file"; done <sums',
        "sha256sum --check --quiet sums",
        f"tar -xjf {quote(rows[0]['file'])} bin/micromamba",
        "sed -e '1c@EXPLICIT' -e 's|.*  |file:///tmp/conda/|' sums >list.txt",
        f"HOME=/tmp/conda bin/micromamba create -yq --no-rc --offline -r /tmp/conda/root -p {prefix} -f list.txt",
        "rm -rf /tmp/conda",
    )
