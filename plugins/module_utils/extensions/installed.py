"""An extension in one generation: its record, and installing or removing its wheel."""

from __future__ import annotations

import json
import shutil
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Sequence

from ..common import safe_paths
from ..common.files import flush, read, read_json, write
from ..common.formats import WHEEL_FORMAT
from ..common.isolation import isolated_environment
from ..common.process import run_or_fail
from ..common.schema import BuiltPlan, Values
from ..prefix.activation import activated
from ..prefix.store import WHEEL_RECORDS, Store, installed, read_state, site_packages
from . import wheel_fit


@dataclass(frozen=True)
class Extension:
    store: Store
    generation: Path
    name: str
    key: str
    modules: Sequence[str]
    imports: Sequence[str] = ()

    @property
    def plan(self) -> BuiltPlan:
        plan: BuiltPlan = read_state(self.generation)["plan"]
        return plan

    @property
    def record(self) -> Path:
        return self.generation / WHEEL_RECORDS / f"{self.name}.json"

    def recorded(self) -> Values:
        """Return what was installed under this name, if it is still there."""
        record = read_json(self.record)
        return record if record.get("distribution") in installed(self.generation, self.plan["pins"]["python"]) else {}

    def misfit(self, wheel: Path, gpu_code: bool) -> str | None:
        load = partial(wheel_fit.load_fault, self.generation)
        return wheel_fit.misfit(wheel, self.modules, self.plan["capabilities"], gpu_code, self.store.cache, load)

    def install(self, wheel: Path) -> None:
        """Install from the file alone. PyPI's `apex` is another project, so no index is ever asked."""
        python = self.plan["pins"]["python"]
        project = _project(wheel.name)
        self.record.unlink(missing_ok=True)
        for dist_info in site_packages(self.generation, python).glob("*.dist-info"):
            is_torn = not all(read(dist_info / name) for name in ("METADATA", "RECORD", "WHEEL"))
            if is_torn and _project(dist_info.name) == project:  # by a power cut; uv could not uninstall it
                shutil.rmtree(dist_info)
        self._uv("install", "--no-index", "--no-deps", "--no-cache", "--reinstall", wheel)
        safe_paths.seal(self.generation)
        flush(self.generation)
        distribution = next(name for name in installed(self.generation, python) if _project(name) == project)
        record = {"format": WHEEL_FORMAT, "key": self.key, "distribution": distribution, "modules": list(self.modules)}
        if self.imports:
            record["imports"] = list(self.imports)
        write(self.record, json.dumps(record, indent=1) + "\n")

    def remove(self) -> None:
        self._uv("uninstall", self.recorded()["distribution"].split("-")[0])
        self.record.unlink()

    def _uv(self, action: str, *arguments: str | Path) -> None:
        command = activated(self.generation, "uv", "pip", action, f"--python={self.generation}/bin/python", *arguments)
        run_or_fail(f"{action} {self.name}", command, isolated_environment(), self.generation)


def _project(file_name: str) -> str:
    return file_name.split("-")[0].lower().replace(".", "_")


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
