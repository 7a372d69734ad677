"""An environment's generations: what differs between them, going back to one, and removing those not needed."""

from __future__ import annotations

import fcntl
import os
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Iterator, Sequence

from ..common.errors import HostError
from ..common.files import discard, read
from ..common.schema import EnvState, GenerationRow
from ..prefix import contents
from ..prefix.store import LOCK_COPY, STATE, WHEEL_RECORDS, Store, read_state
from . import drift, usage
from .additions import additions, in_words


def in_use(store: Store, generations: Sequence[Path]) -> set[Path]:
    """Find the generations that a Python on any host has locked, or that a process on this host uses."""
    used = {path for path in generations if _is_held(store, path)}
    return used | {path for _, path in usage.processes([path for path in generations if path not in used])}


def _is_held(store: Store, generation: Path) -> bool:
    with suppress(FileNotFoundError), (generation / LOCK_COPY).open("rb+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return True
    start_up = "".join(map(read, generation.glob("lib/python*/site-packages/gpufleet_variables.py")))
    return bool(store.suffix and start_up and "flock" not in start_up)  # before 0.3.0 other hosts' jobs did not show


def history(store: Store, name: str) -> list[GenerationRow]:
    """List the generations, newest first, each with what differs from the one before it."""
    generations, live, previous = store.generations(name), store.live(name), store.previous(name)
    rows: list[GenerationRow] = []
    used = in_use(store, generations)
    for path, older in zip(generations, [*generations[1:], None]):
        built = (path / LOCK_COPY if (path / LOCK_COPY).exists() else path / STATE).stat().st_mtime
        rows.append(
            {
                "generation": int(path.name),
                "path": str(path),
                "built": datetime.fromtimestamp(built, timezone.utc).isoformat(timespec="seconds"),
                "live": path == live,
                "previous": path == previous,
                "in_use": path in used,
                "users": usage.users(path) if path in used else [],
                **usage.size(path),
                "pins": read_state(path)["plan"]["pins"],
                "changes": list(_changes(older, path)) if older else [],
            }
        )
    return rows


def _changes(older: Path, newer: Path) -> Iterator[str]:
    states = [read_state(older), read_state(newer)]
    for key in ("pins", "settings", "packages"):
        old, new = (_values(path, state, key) for path, state in zip((older, newer), states))
        for name in sorted(name for name in {*old, *new} if old.get(name) != new.get(name)):
            if key != "packages" or name not in states[1]["plan"]["pins"]:
                yield f"{name} {old.get(name, 'none')} -> {new.get(name, 'none')}"
    plans = [state["plan"] for state in states]
    others = {*plans[0], *plans[1]} - {"pins", "settings"}  # the values may be a user's secrets
    built = [{path.stem: read(path) for path in side.glob(f"{WHEEL_RECORDS}/*.json")} for side in (older, newer)]
    for name in sorted(name for name in {*built[0], *built[1]} if built[0].get(name) != built[1].get(name)):
        if name not in built[1]:
            yield f"no {name}"
        else:
            yield f"another build of {name}" if name in built[0] else f"with {name}"
    yield from (f"other `{key}`" for key in sorted(others) if plans[0].get(key) != plans[1].get(key))


def _values(generation: Path, state: EnvState, key: str) -> dict[str, str]:
    if key == "pins":
        return state["plan"]["pins"]
    if key == "settings":
        return state["plan"]["settings"]
    found = {**drift.versions(state["packages"]), **drift.locked_conda(generation)}
    return {name: " and ".join(sorted(versions)) for name, versions in found.items()}


def roll_back(store: Store, name: str, number: int | None, check_mode: bool) -> Path | None:
    """Roll back, and return the generation that becomes live, or None if it is already."""
    target = next((path for path in store.generations(name) if int(path.name) == number), None)
    target, live = store.previous(name) if number is None else target, store.live(name)
    if target is None:
        wanted = "no earlier generation" if number is None else f"no generation {number}"
        raise HostError(f"{name} has {wanted}; `gpufleet history` lists those that there are")
    if not (target / "bin/python").exists():
        raise HostError(f"{target} has lost its Python; name another generation with --to")
    if place := contents.built_elsewhere(target):
        raise HostError(f"{target} was built as {place}, and does not work here; name another generation with --to")
    if target != live and not check_mode:
        leaving = None
        if live and int(target.name) < int(live.name):
            leaving = {"fingerprint": read_state(live)["fingerprint"], "generation": live.name}
        store.switch(name, target, leaving)
    return None if target == live else target


def collect(store: Store, name: str, check_mode: bool, with_additions: bool = False) -> list[Path]:
    """Remove the spare generations, and return them. One with the only copy of an addition goes only if asked."""
    going = [path for path, added in spare(store, name).items() if with_additions or not added]
    if not check_mode:
        store.clear_up(name)
        for path in going:
            discard(path)
    return going


def spare(store: Store, name: str) -> dict[Path, list[str]]:
    """Find the generations that are not live, previous, staged or in use, each with what the live one lacks of it."""
    linked = store.linked(name)
    kept = (linked, store.previous(name), store.staged(name))
    others = [path for path in (*store.generations(name), *store.broken(name)) if path not in kept]
    used = in_use(store, others)
    return {path: additions(path, linked) for path in others if path not in used}


def owned(store: Store, name: str) -> dict[Path, list[str]]:
    """Find all of an environment's generations, each with what was added to it by hand."""
    return {path: additions(path) for path in (*store.generations(name), *store.broken(name))}


def remove(store: Store, name: str, check_mode: bool, with_additions: bool = False) -> list[Path]:
    """Remove the environment with its generations and records. An editable checkout is the user's, and stays."""
    store.linked(name)  # it refuses a folder that is not gpufleet's
    generations = owned(store, name)
    if used := in_use(store, list(generations)):
        raise HostError(f"{min(used)} is in use, so nothing was removed; end its jobs and leave its shells")
    by_hand = [f"{path} holds {in_words(added)}" for path, added in generations.items() if added]
    if by_hand and not with_additions:
        raise HostError(
            f"{name} has additions made by hand, so nothing was removed: {'; '.join(by_hand)}. "
            "Move them away, or delete them too with --yes"
        )
    patterns = (
        f"verified/{name}.json",
        f"verified/{name}@*.json",
        f"logs/{name}-install.log",
        f"logs/{name}-verify.log",
        f"logs/{name}@*-verify.log",
    )
    own = [store.link(name), *(path for pattern in patterns for path in store.root.glob(pattern))]
    own = [path for path in own if os.path.lexists(path)]
    if not check_mode:
        for path in own:
            path.unlink()
        for path in generations:
            discard(path)
        store.clear_up(name)
        store.forget_others(name)
        (store.root / "generations" / name / ".previous").unlink(missing_ok=True)
    return [*own, *generations]
