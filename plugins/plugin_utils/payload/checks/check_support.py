"""What the check programs share. They run inside the environment under test, on Python 3.7 or later."""

from __future__ import annotations

import json
import math
import re
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Any, Callable, Sequence

PLAN: dict[str, Any] = json.loads(Path("plan.json").read_text(encoding="utf-8"))
DEVICE: str = PLAN["device"]  # torch's name for it, such as cuda or cpu
ON_GPU = DEVICE != "cpu"
TRAIN: bool = PLAN["train"]
NEEDS_A_GPU = re.compile(
    r"libcuda\.so|active drivers|No CUDA GPUs|no NVIDIA driver|CUDA driver version is insufficient"
)
NOT_ITS_OWN = ("tests", "test", "examples", "docs", "benchmarks", "scripts", "tools", "setup", "build_tools")  # folders


def check(name: str, work: Callable[[], str | None], **more: object) -> None:
    """Run one check and print its result for the verifier. The first failure ends the program.

    Work that returns None has found that it does not apply, and has said so with `not_checked`.
    """
    try:
        ok, detail = True, work()
    except Exception as error:
        traceback.print_exc()
        ok, detail = (
            False,
            f"{type(error).__name__}: {str(error).strip().splitlines()[0] if str(error).strip() else ''}",
        )
    if detail is None:
        return
    print(
        "\ngpufleet-check " + json.dumps({"name": name, "ok": ok, "detail": detail, **(more if ok else {})}), flush=True
    )
    if not ok:
        sys.exit(1)


def not_checked(what: str) -> None:
    """Tell the verifier of something that cannot be checked here, and why."""
    print(f"\ngpufleet-not-checked {what}", flush=True)


def require(condition: object, message: str) -> None:
    if not condition:
        raise RuntimeError(message)


def extension_records() -> dict[str, dict[str, Any]]:
    """Return, by name, what gpufleet has recorded of each compiled extension in this environment."""
    paths = sorted(Path(sys.prefix).glob("etc/gpufleet/wheels/*.json"))
    return {path.stem: json.loads(path.read_text(encoding="utf-8")) for path in paths}


def has_apex_module(module: str) -> bool:
    return module in extension_records().get("apex", {}).get("modules", ())


def device_count() -> int:
    import torch

    return int(getattr(torch, DEVICE).device_count())


def run(*command: str) -> str:
    """A program's output. If it fails, the cause is its last error that is not only a launcher's summary."""
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace", check=False
    )
    print(result.stdout)
    if result.returncode != 0:
        errors = re.findall(
            r"^(?:\S*\s?\[rank\d+\]: )?((?:\w+\.)*\w*(?:Error|Exception)\b.*)", result.stdout, re.MULTILINE
        )
        causes = [error for error in errors if not re.search("ChildFailedError|RayTaskError", error)]
        raise RuntimeError(
            f"{Path(command[0]).name} failed: {(causes or errors or ['', *result.stdout.strip().splitlines()])[-1]}"
        )
    return result.stdout


def falling(losses: Sequence[float], factor: float) -> str:
    """Describe a loss that ended below `factor` times its start; fail on any other."""
    require(len(losses) > 1 and all(map(math.isfinite, losses)), f"the loss is missing or not finite: {losses[-3:]}")
    course = f"{losses[0]:.3f} to {losses[-1]:.3f}"
    require(losses[-1] < factor * losses[0], f"the loss did not fall: {course}")
    return f"loss fell from {course}"
