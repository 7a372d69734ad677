"""Have the hosts' system packages downloaded on the controller, in a container of the hosts' system."""

import json
import platform
import re
import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

from ...module_utils.common.errors import HostError
from ...module_utils.common.formats import digest
from ...module_utils.common.process import proxy_variables
from ...module_utils.common.schema import CondaLock, DriverPlan, Facts, PackageSystem, PackRequest, ToolkitPlan
from ...module_utils.common.secret_variables import redact
from ...module_utils.fetch import credentials
from ...module_utils.packages import mirrors
from ...module_utils.prefix import micromamba
from ..common.errors import InputError
from ..common.paths import COLLECTION
from ..inputs.mirrors import Network
from .cache import Artifact, Cache

_IMAGES = {
    "debian": "debian",
    "ubuntu": "ubuntu",
    "rocky": "rockylinux",
    "almalinux": "almalinux",
    "centos": "centos",
    "ol": "oraclelinux",
    "amzn": "amazonlinux",
}
_OF_PLAN = ("source", "branch", "kernel_module", "packages", "first", "same_version", "fabric_manager", "stream")
_OF_PLAN_IF_SET = ("last_branch", "pin_version", "imex", "update_to")


@dataclass(frozen=True)
class OfflineRepoBuilder:
    network: Network
    machine: str
    image: str | None
    cache: Path
    python: Callable[[], CondaLock]  # the conda lock of a Python that runs on any system

    def for_driver(self, plan: DriverPlan, kernels: Sequence[str], cache: Cache) -> list[Artifact]:
        """List a pack of the driver, which a repair does not need, and a pack of headers for each kernel."""
        needs = []
        if not plan.get("repair"):
            chosen = {key: value for key, value in plan.items() if key in _OF_PLAN}
            driver = cast(DriverPlan, {**chosen, "runfile": bool(plan["runfile"]), "system": plan["system"]})
            optional = cast(DriverPlan, {key: value for key, value in plan.items() if key in _OF_PLAN_IF_SET})
            request: PackRequest = {"system": plan["system"], "driver": driver | optional}
            earlier: PackRequest = {"system": plan["system"], "driver": _as_of_release_0_4(driver)}
            needs.append(self._need_or_earlier(f"driver {plan['branch']}", request, earlier, cache))
        # One pack of headers serves every driver.
        system: PackageSystem = {**plan["system"], "repository": None, "components": []}
        for kernel in kernels:
            earlier = {"system": system, "kernel": kernel}
            request = {**earlier, "matched": True} if system["manager"] == "dnf" else earlier
            needs.append(self._need_or_earlier(f"the headers of kernel {kernel}", request, earlier, cache))
        return needs

    def _need_or_earlier(self, label: str, request: PackRequest, earlier: PackRequest, cache: Cache) -> Artifact:
        """Take the pack that release 0.4 made for this purpose, if a bundle has only that. A cache makes a new one."""
        need, old = self._need(label, request), self._need(label, earlier)
        if cache.offline and not cache.sha256(need) and cache.sha256(old):
            return old
        return need

    def for_packages(self, plan: ToolkitPlan) -> list[Artifact]:
        return [self._need(" ".join(plan["packages"]), {"system": plan["system"] or {}, "packages": plan["packages"]})]

    def _need(self, label: str, request: PackRequest) -> Artifact:
        anywhere = re.sub(r'"url": "[^"]*"', "", json.dumps(request, sort_keys=True))  # any mirror gives the same
        key = f"{mirrors.PACK}{digest([anywhere, self.machine])}"
        return Artifact(key, f"{label} for {request['system']['os']}", make=partial(self._pack, label, request))

    def _pack(self, label: str, request: PackRequest, archive: Path) -> None:
        system = request["system"]["os"]
        engine = shutil.which("docker") or shutil.which("podman")
        if not engine or platform.machine() != self.machine:
            raise InputError(
                f"{label} is downloaded in a container of {system}, which needs Docker or Podman and an {self.machine} "
                "controller; or leave system packages out, as with nvidia_driver_state: ignore"
            )
        image, python = self.image or _stock_image(system), archive.with_name("python")
        micromamba.install(self.python(), self.network.mirrors("conda"), python, self.cache)
        mounts = {python: "/gpufleet/python", (COLLECTION / "plugins/module_utils").resolve(): "/gpufleet/module_utils"}
        command = [
            *(engine, "run", "--rm", "--interactive", "--network=host", "--security-opt=label=disable", "--user=0"),
            *(f"--volume={source}:{target}:ro" for source, target in mounts.items()),
            *(f"--env={name}" for name in proxy_variables()),
            *("--workdir=/gpufleet", "--entrypoint=/gpufleet/python/bin/python", "--", image),
            *("-B", "-m", "module_utils.vendors.nvidia.offline_repo"),
        ]
        given = {
            "request": request,
            "access": {**self.network.access, "ca": credentials.trusted_certificates()},
            "mirrors": {kind: self.network.mirrors(kind) for kind in ("apt", "dnf") if kind in self.network.chosen},
        }
        with archive.open("wb") as output:
            result = subprocess.run(
                command, input=json.dumps(given).encode(), stdout=output, stderr=subprocess.PIPE, check=False
            )
        if result.returncode != 0:
            said = redact(result.stderr.decode("utf-8", "replace").strip()[-2000:])
            raise HostError(f"cannot download {label} in the image {image} (gpufleet_package_image): {said}")


def kernels_to_build_for(facts: Facts, stated: str | None) -> list[str]:
    """List the running kernel, or the one that the user states, and the newest."""
    running = stated or facts["kernel"]
    if not running:
        raise InputError(
            "a driver is to be built for a kernel that is not known; give saved gpu_facts or "
            "nvidia_driver_kernel, or state the driver that the host has"
        )
    kernels = list(dict.fromkeys([running, *facts.get("kernels", [])[-1:]]))
    for name in kernels:
        if not re.fullmatch(r"\d[\w.+~-]*", str(name)):
            raise InputError(f"{name!r} is not the name of a kernel; state one in nvidia_driver_kernel")
    return kernels


def _as_of_release_0_4(driver: DriverPlan) -> DriverPlan:
    """Leave out the packages that release 0.4 did not ask for."""
    first = [name for name in driver["first"] if name != "nvidia-driver-pinning-580"]
    return {**driver, "first": first, "packages": [name for name in driver["packages"] if name != "infiniband-diags"]}


def _stock_image(system: str) -> str:
    found = re.fullmatch(r"([a-z]+)([\d.]+)", system)
    if not found or found[1] not in _IMAGES:
        raise InputError(f"{system} has no stock image with all its repositories; name yours in gpufleet_package_image")
    if found[1] == "rocky" and int(found[2]) >= 10:  # Docker's own library ends at 9
        return f"rockylinux/rockylinux:{found[2]}"
    return f"{_IMAGES[found[1]]}:{found[2]}"
