"""How a host's environments and hardware differ from what was installed and verified. Reads only."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import Iterable, Iterator, Mapping, Sequence

from ..common.files import read
from ..common.schema import Drift, Facts, HardwareSnapshot
from ..prefix import contents, micromamba
from ..prefix.store import LOCK_COPY, STATE, WHEEL_RECORDS, Store, installed, read_lock, read_state, site_packages
from . import container, convergence
from .convergence import Spec

_REPAIR = "`gpufleet apply` restores it"


def drift(kind: str, message: str, environment: str | None = None) -> Drift:
    return {"kind": kind, "environment": environment, "message": message}


def of_absence(store: Store, name: str) -> Iterator[tuple[str, str]]:
    """Say why an environment has no live generation."""
    if store.linked(name):
        yield "files", f"its {STATE} is lost; `gpufleet apply` builds it anew"
    elif store.staged(name):
        yield "not_installed", "it is built and has not passed its verification; run `gpufleet apply`"
    else:
        yield "not_installed", "it is planned and not installed; run `gpufleet apply`"


def of_plan(store: Store, generation: Path, spec: Spec, extensions: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield what `gpufleet apply` would change, packages aside."""
    changes = list(_differences(read_state(generation)["plan"], spec.plan))
    if advice := convergence.held_by_rollback(store, generation, spec):
        yield "plan_changed", "; ".join([*changes, advice])
    elif changes:
        yield "plan_changed", f"{'; '.join(changes)}; run `gpufleet apply`"
    elif not spec.lock:
        yield "plan_changed", "the controller has no lock for it; `gpufleet apply` restores that from this host"
    elif not convergence.has_fingerprint(generation, spec):
        yield "plan_changed", "its lock, patch or scripts have changed; run `gpufleet apply`"
    elif stale := convergence.stale_files(generation, spec):
        yield "files", f"{', '.join(Path(path).name for path in stale)}: not as planned; run `gpufleet apply`"
    if not spec.plan.get("docker"):
        for name in extensions:
            if not read(generation / WHEEL_RECORDS / f"{name}.json"):
                yield "package_missing", f"{name} is planned and was never built; run `gpufleet apply`"


def _differences(before: Mapping[str, object], now: Mapping[str, object]) -> Iterator[str]:
    for key in sorted({*before, *now}):
        old, new = before.get(key), now.get(key)
        if old == new:
            continue
        if key in ("pins", "settings") and isinstance(old, dict) and isinstance(new, dict):
            for name in (name for name in {**old, **new} if old.get(name) != new.get(name)):
                yield f"{name} is {old.get(name, 'unset')} and the plan has {new.get(name, 'none')}"
        else:  # the values may be a user's secrets
            yield f"the plan has other values for `{key}`"


def of_packages(generation: Path, names_only: bool = False) -> Iterator[tuple[str, str]]:
    """Compare the packages, and unless that explains it, say that files are lost or that the generation has moved."""
    found = list(_of_versions(generation))
    yield from found
    if any(kind != "package_added" for kind, _ in found):
        return
    if fault := contents.fault(generation, names_only):
        yield "files", f"{fault}; `gpufleet apply` builds it anew"


def _of_versions(generation: Path) -> Iterator[tuple[str, str]]:
    state = read_state(generation)
    for program in ("python", "activate"):
        if not (generation / "bin" / program).exists():
            yield "files", f"bin/{program} is gone; {_REPAIR}"
    if state["plan"].get("docker"):
        if not container.is_whole(generation):
            yield "not_installed", f"its image is gone; {_REPAIR}"
        return
    python = state["plan"]["pins"]["python"]
    built = contents.extensions(generation)
    present = [*installed(generation, python), *_eggs_by_hand(generation, python)]
    yield from _compare(versions([*state["packages"], *built]), versions(present))
    if locked := locked_conda(generation):
        yield from _compare(locked, _conda_versions(path.stem for path in generation.glob("conda-meta/*.json")))


def locked_conda(generation: Path) -> dict[str, set[str]]:
    rows = micromamba.packages_of(read_lock(generation))
    return _conda_versions(micromamba.stem(row) for row in rows)


def _eggs_by_hand(generation: Path, python: str) -> list[str]:
    """Return what `setup.py install` and `develop` leave.

    Conda's packages have eggs too, but none newer than the build.
    """
    lock = generation / LOCK_COPY
    built = lock.stat().st_mtime if lock.exists() else float("inf")
    eggs = (
        path for kind in ("egg", "egg-info", "egg-link") for path in site_packages(generation, python).glob(f"*.{kind}")
    )
    return [path.stem for path in eggs if path.lstat().st_mtime > built]


def versions(distributions: Iterable[str]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for distribution in distributions:
        name, version, *_ = [*distribution.split("-"), "(no version)"]
        found.setdefault(re.sub(r"[_.]+", "-", name).lower(), set()).add(version)
    return found


def _conda_versions(packages: Iterable[str]) -> dict[str, set[str]]:
    parts = (Path(package).name.rsplit("-", 2) for package in packages)
    return {f"conda's {name}": {"-".join(rest)} for name, *rest in parts}


def _compare(expected: Mapping[str, set[str]], present: Mapping[str, set[str]]) -> Iterator[tuple[str, str]]:
    for name in sorted({*expected, *present}):
        old, new = (" and ".join(sorted(side.get(name, ()))) for side in (expected, present))
        if name not in expected:
            yield "package_added", f"{name} {new} was installed by hand; remove it, or add it to `packages`"
        elif name not in present:
            yield "package_missing", f"{name} {old} is gone"
        elif old != new:
            yield "package_changed", f"{name} is {new}, and {old} was installed"


def of_hardware(before: HardwareSnapshot, now: HardwareSnapshot) -> Iterator[tuple[str, str]]:
    """Compare two snapshots. Cards are matched by slot, then by model, since slots can be renumbered."""
    accept = "`gpufleet verify` tests and accepts it"
    for key in ("kernel", "driver"):
        if before[key] != now[key]:
            yield key, f"the {key} went from {before[key] or 'none'} to {now[key] or 'none'}; {accept}"
    for kind, words, first, second in (("gpu_missing", "is gone", before, now), ("gpu_added", "is new", now, before)):
        for card in _lacking(first["gpus"], second["gpus"]):
            yield kind, f"{card['name']} at {card['bus_id']} {words}"


def _lacking(
    cards: Sequence[Mapping[str, str | None]], others: Sequence[Mapping[str, str | None]]
) -> list[Mapping[str, str | None]]:
    short = Counter(card["model"] for card in cards) - Counter(card["model"] for card in others)
    slots = {(card["model"], card["bus_id"]) for card in others}
    moved = [card for card in cards if (card["model"], card["bus_id"]) not in slots]
    return [card for model, count in short.items() for card in [c for c in moved if c["model"] == model][:count]]


def of_driver(facts: Facts) -> Iterator[tuple[str, str]]:
    """Yield faults that need no earlier record to compare with."""
    driver = facts["driver"]
    if driver["state"] not in ("ok", "absent") and facts["gpus"]:
        yield "driver", f"the driver does not work: {driver['message']}"
    if driver["state"] == "ok":
        for gpu in facts["gpus"]:
            if not gpu["visible"] and gpu["kernel_driver"] != "vfio-pci":
                yield "gpu_missing", f"{gpu['name']} at {gpu['bus_id']} is on the bus, and the driver does not list it"
