"""Make an environment match its specification: build beside the live generation, then switch."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Mapping

from . import container_env, room, trust
from .env_build import Builder
from .env_store import LOCK_COPY, Store, installed, read_state, write_state
from .formats import digest
from .supply import Supply
from .system import HostError, read, write


@dataclass(frozen=True)
class Spec:
    name: str
    stack: Mapping[str, Any]  # the stack's part of the plan
    lock: Mapping[str, Any]
    patch: str | None
    scripts: Mapping[str, str]
    files: Mapping[str, str] = field(default_factory=dict)  # kept up to date in place, with no new generation
    dockerfile: str | None = None

    @property
    def plan(self) -> dict[str, Any]:
        """The part of the plan that shapes the environment, without reasons and controller paths."""
        given = self.stack["install"]
        install = {"editable": given["editable"], "binaries": given["binaries"]}
        install["check"] = given["check"] and Path(given["check"]).name
        install.update({key: given[key] for key in ("toolkit", "docker") if given.get(key)})
        return {
            **{key: self.stack[key] for key in ("pins", "settings", "environment", "arguments", "capabilities")},
            **install,
        }

    @property
    def fingerprint(self) -> str:
        return digest([self.plan, self.lock, self.patch, self.scripts, *filter(None, [self.dockerfile])])


def converge(
    store: Store, spec: Spec, supply: Supply, check_mode: bool, stage: bool = False, renew: bool = False
) -> tuple[bool, Path | None]:
    """Whether anything changed (or would), and the generation.

    With `stage`, one that is live is not replaced yet. With `renew`, one is built although there is one that matches.
    """
    live, left = store.live(spec.name), store.left(spec.name).get("fingerprint")
    if live and not renew and _matches(live, spec) and not stale_files(live, spec):
        # The inventory has followed a rollback, or given up a change that failed.
        if not check_mode and left != spec.fingerprint:
            store.forget_others(spec.name)
        return False, live
    if live and left == spec.fingerprint and not has_fingerprint(live, spec):
        store.refuse_return(spec.name, "plan")
    _refuse_other_hardware(store, spec)
    if check_mode:
        return True, live
    with store.exclusive(spec.name):
        _refuse_other_hardware(store, spec)
        candidates = () if renew else (*filter(None, [store.live(spec.name)]), *store.generations(spec.name))
        generation = next((path for path in candidates if _matches(path, spec)), None)
        if generation and generation == store.live(spec.name) and not stale_files(generation, spec):
            return False, generation  # another run, or another host of a shared prefix, has just done it
        generation = generation or _build(store, spec, supply)
        _write_files(generation, spec)
        if stage and store.live(spec.name) not in (None, generation):
            store.stage(spec.name, generation)
        else:
            store.switch(spec.name, generation)
    return True, generation


def _refuse_other_hardware(store: Store, spec: Spec) -> None:
    """On a shared prefix, hosts with different GPUs would take turns to replace each other's environment."""
    live = store.live(spec.name)
    state = read_state(live) if live and store.suffix else {}
    if state.get("host", store.suffix) != store.suffix and state["plan"]["capabilities"] != spec.plan["capabilities"]:
        raise HostError(
            f"{store.root} is shared with {state['host'][1:]}, which built this environment for other GPUs; "
            "give each kind of host its own gpufleet_prefix, or its own name in `env`"
        )


def _matches(generation: Path, spec: Spec) -> bool:
    """Packages that a user added are tolerated. A locked one that is gone or replaced is not."""
    state = read_state(generation)
    return (
        has_fingerprint(generation, spec)
        and all((generation / "bin" / name).exists() for name in ("python", "activate", *spec.scripts))
        and set(state["packages"]) <= set(installed(generation, state["plan"]["pins"]["python"]))
        and (not spec.plan.get("docker") or container_env.is_whole(generation))
    )


def has_fingerprint(generation: Path, spec: Spec) -> bool:
    return read_state(generation)["fingerprint"] in (spec.fingerprint, _first_release_fingerprint(generation, spec))


def _first_release_fingerprint(generation: Path, spec: Spec) -> str:
    """Release 0.1.0 counted the launchers among the scripts. Its environments are kept, and get the new ones."""
    names = [Path(path).name for path in spec.files if path.startswith("bin/")]
    old = {name: text + "\n" for name in names if (text := read(generation / "bin" / name))}
    return replace(spec, scripts={**old, **spec.scripts}).fingerprint


def stale_files(generation: Path, spec: Spec) -> list[str]:
    if any(Path(path).is_absolute() or ".." in Path(path).parts for path in spec.files):
        raise HostError("each of `files` must be a path below the environment")
    inside_image = ("bin/", "lib/") if spec.plan.get("docker") else ()
    return [
        path
        for path, text in spec.files.items()
        if not path.startswith(inside_image) and read(generation / path) != text.strip()
    ]


def _write_files(generation: Path, spec: Spec) -> None:
    state = read_state(generation)
    if state["fingerprint"] != spec.fingerprint:
        write_state(generation, {**state, "fingerprint": spec.fingerprint})
    for path in stale_files(generation, spec):
        write(generation / path, spec.files[path], 0o755 if path.startswith("bin/") else 0o644)


def _build(store: Store, spec: Spec, supply: Supply) -> Path:
    room.require(store, {} if spec.plan.get("docker") else spec.lock, supply)
    supply.require(store.cache / "downloads")
    with store.new_generation(spec.name) as path:
        builder = Builder(store, spec.name, path, spec.lock, supply)
        if docker := spec.plan.get("docker"):
            tag = docker.get("image") or f"gpufleet-{spec.name.lower().replace('.', '-')}-env:{spec.fingerprint}"
            programs = [Path(file).name for file in spec.files if file.startswith("bin/") and spec.dockerfile]
            container_env.build(path, tag, spec.dockerfile, programs, builder.log)
        else:
            builder.build(spec.stack["environment"], spec.patch, spec.stack["install"])
        for name, text in spec.scripts.items():
            write(path / "bin" / name, text, 0o755)
        write(path / LOCK_COPY, json.dumps(spec.lock, indent=1) + "\n")
        trust.seal(path)
        packages = installed(path, builder.python)
        state = {"name": spec.name, "fingerprint": spec.fingerprint, "plan": spec.plan, "packages": packages}
        write_state(path, {**state, "host": store.suffix} if store.suffix else state)
    return path
