"""What gpufleet knows of the driver on a host's disk, as opposed to the one that is running."""

from __future__ import annotations

import json
import re
from pathlib import Path

from ...common.errors import HostError
from ...common.files import ensure, read
from ...common.formats import DRIVER_FORMAT, format_problem
from ...common.process import run
from ...common.schema import DriverPlan, DriverRecord

RECORD = "var/lib/gpufleet/driver.json"
_BOOT = "proc/sys/kernel/random/boot_id"
_MODULE = re.compile(r"nvidia(-current(-open)?|-tesla(-\d+)?(-open)?)?\.ko(\.\w+)?")


def read_record(root: Path) -> DriverRecord | None:
    """Return the record of gpufleet's own install, if there is one. Its `version` is null until that has finished."""
    text = read(root / RECORD)
    if not text:
        return None
    try:
        record: DriverRecord = json.loads(text)
    except ValueError:
        record = {}
    if problem := format_problem(record, DRIVER_FORMAT):
        raise HostError(f"/{RECORD} {problem}")
    return {**record, "reboot_pending": record["reboot_after"] == read(root / _BOOT)}


def write_record(root: Path, plan: DriverPlan | DriverRecord, version: str | None, reboot: bool) -> None:
    record: DriverRecord = {
        "format": DRIVER_FORMAT,
        "source": plan["source"],
        "branch": plan["branch"],
        "kernel_module": plan["kernel_module"],
        "version": version,
        "reboot_after": read(root / _BOOT) if reboot else None,
    }
    ensure(root / RECORD, json.dumps(record, indent=1, sort_keys=True) + "\n")


def module_files(root: Path, kernel: str) -> list[Path]:
    """List a kernel's NVIDIA modules, in the folders extra, kernel, updates and weak-updates."""
    paths = (root / "lib/modules" / kernel).glob("[ekuw]*/**/nvidia*.ko*")
    return sorted(path for path in paths if _MODULE.fullmatch(path.name) and path.exists())


def built_module(root: Path, kernel: str) -> tuple[str, str] | None:
    """Return the version and flavour of the NVIDIA module that a kernel would load."""
    for path in module_files(root, kernel):
        fields = dict(re.findall(r"^(\w+): +(.*)$", run(["modinfo", path]).output, re.MULTILINE))
        if "version" in fields:
            return fields["version"], "open" if "GPL" in fields.get("license", "") else "proprietary"
    return None


def loaded(root: Path, module: str) -> bool:
    return bool(re.search(rf"^{module} ", read(root / "proc/modules"), re.MULTILINE))
