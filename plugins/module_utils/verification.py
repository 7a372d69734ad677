"""Verify an environment: the code in its binaries, then real work on whatever device there is."""

from __future__ import annotations

import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

from . import fatbin
from .activation import activated
from .env_store import Store, read_state, site_packages
from .formats import STATE_FORMAT, digest
from .system import clean_environment, read, run, write

VERIFIED, NOT_ON_GPU, FAILED = "verified", "not verified on a GPU", "failed"
_TORCH_CHECK = "torch_check.py"

_DEVICE_NODES = ("dev/nvidiactl", "dev/dxg")


@dataclass(frozen=True)
class Hardware:
    capabilities: Sequence[str]
    obstacle: str | None  # why no work can run on a GPU here
    broken: bool  # the obstacle is a fault, not an absence
    identity: object  # a verification holds for as long as this stays the same


def hardware(probe: Mapping[str, Any], root: Path = Path("/")) -> Hardware:
    driver = probe["driver"]
    working = driver["state"] == "ok"
    gpus = [gpu for gpu in probe["gpus"] if gpu["kernel_driver"] != "vfio-pci" and (gpu["visible"] or not working)]
    pending = bool(driver["installed"] and driver["installed"]["reboot_pending"])
    obstacle = None
    if not gpus:
        obstacle = "the host has no GPU"
    elif pending:
        obstacle = "the new driver needs a reboot"
    elif not working:
        obstacle = driver["message"]
    elif not any((root / node).exists() for node in _DEVICE_NODES):
        obstacle = "the host has no NVIDIA device node"
    capabilities = sorted({gpu["compute_capability"] for gpu in gpus if gpu["compute_capability"]})
    broken = bool(gpus) and not pending and driver["state"] not in ("ok", "absent")
    return Hardware(capabilities, obstacle, broken, [obstacle, driver, gpus, read(root / "proc/sys/kernel/osrelease")])


@dataclass(frozen=True)
class Verifier:
    hardware: Hardware
    checks: Mapping[str, str]  # file name: source
    timeout: float
    require_gpu: bool

    def environment(self, store: Store, name: str, reuse: bool) -> dict[str, Any]:
        """Verify one of gpufleet's environments. With `reuse`, a pass stands until something it rests on changes."""
        generation = store.live(name)
        if generation is None:
            return _report(
                name, store.link(name), [_check("installed", False, "it is not installed; run `gpufleet apply`")]
            )
        plan = read_state(generation)["plan"]
        site = site_packages(generation, plan["pins"]["python"])
        packages = sorted(path.name for path in site.glob("*.dist-info"))
        key = digest([str(generation), plan, packages, self.hardware.identity, self.checks, self.require_gpu])
        record = store.root / "verified" / f"{name}.json"
        if reuse and (earlier := _earlier(record, key)):
            return {**earlier, "reused": True}
        report = self._verify(name, store.link(name), activated(generation, "python"), site, plan)
        try:
            write(record, json.dumps({"format": STATE_FORMAT, "key": key, "report": report}, indent=1) + "\n")
        except OSError:  # someone who may only read the prefix can still verify it
            return report
        return report

    def interpreter(self, python: str) -> dict[str, Any]:
        """Verify the torch of any Python, against the GPUs that are there."""
        find = "import importlib.util as u; print('\\n' + u.find_spec('torch').origin)"
        found = run([python, "-c", find], self.timeout, clean_environment(), "/")
        if found.code != 0:
            detail = (
                found.tail(1)
                if found.code == 127
                else f"{python} has no torch; name the Python of an environment that does"
            )
            return _report(python, Path(python), [_check("installed", False, detail)])
        plan = {
            "pins": {},
            "settings": {},
            "capabilities": [],
            "binaries": [fatbin.TORCH_BINARIES],
        }
        return self._verify(python, Path(python), [python], Path(found.tail(1)).parent.parent, plan)

    def _verify(
        self, name: str, path: Path, python: Sequence[str | Path], site: Path, plan: Mapping[str, Any]
    ) -> dict[str, Any]:
        cpu_only = plan["pins"].get("variant") == "cpu"
        obstacle = self.hardware.obstacle or ("the plan has a CPU build of torch" if cpu_only else None)
        # A card that was put in after the plan was made must be served too.
        capabilities = [] if cpu_only else sorted({*plan["capabilities"], *self.hardware.capabilities})
        checks = [binaries(site, pattern, capabilities) for pattern in plan["binaries"] if capabilities]
        if obstacle and (self.require_gpu or (self.hardware.broken and not cpu_only)):
            checks.append(_check("gpu", False, f"no work can run on a GPU: {obstacle}"))
        with tempfile.TemporaryDirectory(prefix="gpufleet-verify-") as folder:
            for file, source in self.checks.items():
                write(Path(folder, file), source)
            write(Path(folder, "plan.json"), json.dumps({**plan, "device": "cpu" if obstacle else "cuda"}))
            for script in filter(None, [_TORCH_CHECK, plan.get("check")]):
                if script == _TORCH_CHECK or checks[-1]["ok"]:  # a stack cannot work on a torch that does not
                    checks += self._work(python, script, Path(folder), on_gpu=not obstacle)
        return _report(name, path, checks, obstacle)

    def _work(self, python: Sequence[str | Path], script: str, folder: Path, on_gpu: bool) -> list[dict[str, Any]]:
        environment = {
            **clean_environment(),
            "HF_HUB_OFFLINE": "1",
            "RAY_USAGE_STATS_ENABLED": "0",
            "WANDB_MODE": "disabled",
        }
        if not on_gpu:
            environment["CUDA_VISIBLE_DEVICES"] = ""
        result = run([*python, script], self.timeout, environment, folder)
        checks = [json.loads(line) for line in re.findall(r"^gpufleet-check (\{.*\})$", result.output, re.MULTILINE)]
        if result.code is None:
            detail = f"no result in {self.timeout:g} s; look for a hung GPU, or raise gpu_verify_timeout"
            checks.append(_check(script, False, detail))
        elif not checks or (result.code != 0 and checks[-1]["ok"]):
            checks.append(_check(script, False, f"it ended with status {result.code}: {result.tail(5)}"))
        if not checks[-1]["ok"]:
            checks[-1]["output"] = result.tail(40)
        return checks


def binaries(site: Path, patterns: str, capabilities: Sequence[str]) -> dict[str, Any]:
    """Whether each matching library with GPU code has some for every capability. It needs no GPU."""
    paths = [path for pattern in patterns.split() for path in sorted(site.glob(pattern))]
    try:
        held = {path.name: found for path in paths if (found := fatbin.architectures(str(path)))}
    except (OSError, ValueError) as error:
        return _check("binaries", False, str(error))
    if not held:
        return _check("binaries", False, f"no GPU code in {patterns.split()[0]}; this is a CPU build or a damaged one")
    listings = {name: f"{name} holds {' '.join(f'sm_{sm}' for sm in found)}" for name, found in held.items()}
    for name, found in held.items():
        if lacking := [cc for cc in capabilities if not any(fatbin.runs_on(sm, cc) for sm in found)]:
            return _check("binaries", False, f"{listings[name]}, none of which runs on {' or '.join(lacking)}")
    return _check(
        "binaries", True, f"{'; '.join(listings.values())}, with code that runs on {' and '.join(capabilities)}"
    )


def _earlier(record: Path, key: str) -> dict[str, Any] | None:
    try:
        saved = json.loads(read(record))
        report: dict[str, Any] = saved["report"]
        return report if saved["key"] == key and report["status"] != FAILED else None
    except (ValueError, KeyError, TypeError):
        return None


def _check(name: str, ok: bool, detail: str) -> dict[str, Any]:
    return {"name": name, "ok": ok, "detail": detail}


def _report(name: str, path: Path, checks: list[dict[str, Any]], obstacle: str | None = None) -> dict[str, Any]:
    failures = [f"{check['name']}: {check['detail']}" for check in checks if not check["ok"]]
    status = FAILED if failures else NOT_ON_GPU if obstacle else VERIFIED
    return {
        "name": name,
        "path": str(path),
        "status": status,
        "reason": "; ".join(failures) or obstacle,
        "checks": checks,
        "reused": False,
    }


def summary(reports: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for report in reports:
        reason = f" ({report['reason']})" if report["status"] == NOT_ON_GPU else ""
        yield f"{report['name']}: {report['status']}{reason}{', as recorded earlier' * report['reused']}"
        yield from (
            f"  {'ok' if check['ok'] else 'FAILED'} {check['name']}: {check['detail']}" for check in report["checks"]
        )
