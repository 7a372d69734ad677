"""Make an environment match its specification: build beside the live generation, then switch."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping

from .env_build import Builder
from .env_store import Store, installed, read_state, write_state
from .formats import digest
from .system import write


@dataclass(frozen=True)
class Spec:
    name: str
    stack: Mapping[str, Any]  # the stack's part of the plan
    lock: Mapping[str, Any]
    patch: str | None
    scripts: Mapping[str, str]

    @property
    def plan(self) -> dict[str, Any]:
        """The part of the plan that shapes the environment, without reasons and controller paths."""
        install = {key: self.stack["install"][key] for key in ("editable", "binaries", "check")}
        return {
            **{key: self.stack[key] for key in ("pins", "settings", "environment", "arguments", "capabilities")},
            **install,
        }

    @property
    def fingerprint(self) -> str:
        return digest([self.plan, self.lock, self.patch, self.scripts])


def converge(store: Store, spec: Spec, sources: Mapping[str, str | None], check_mode: bool) -> tuple[bool, Path | None]:
    """Whether anything changed (or would), and the live generation."""
    live = store.live(spec.name)
    if live and _matches(live, spec):
        return False, live
    if check_mode:
        return True, live
    with store.exclusive(spec.name):
        generation = next((path for path in store.generations(spec.name) if _matches(path, spec)), None)
        generation = generation or _build(store, spec, sources)
        store.switch(spec.name, generation)
    return True, generation


def _matches(generation: Path, spec: Spec) -> bool:
    """Packages that a user added are tolerated. A locked one that is gone or replaced is not."""
    state = read_state(generation)
    return (
        state["fingerprint"] == spec.fingerprint
        and all((generation / "bin" / name).exists() for name in ("python", "activate", *spec.scripts))
        and set(state["packages"]) <= set(installed(generation, state["plan"]["pins"]["python"]))
    )


def _build(store: Store, spec: Spec, sources: Mapping[str, str | None]) -> Path:
    with store.new_generation(spec.name) as path:
        builder = Builder(store, spec.name, path, spec.lock, sources)
        builder.build(spec.stack["environment"], spec.patch, spec.stack["install"])
        for name, text in spec.scripts.items():
            write(path / "bin" / name, text, 0o755)
        write(path / "etc/gpufleet/lock.json", json.dumps(spec.lock, indent=1) + "\n")
        packages = installed(path, builder.python)
        write_state(path, {"name": spec.name, "fingerprint": spec.fingerprint, "plan": spec.plan, "packages": packages})
    return path
