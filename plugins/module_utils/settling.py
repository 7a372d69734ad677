"""Whether a host is as the last complete run left it. Any doubt counts as a change, and the roles then look closely."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, Iterator, Mapping

from . import container_env, driver_state, env_contents, toolkit_contents, verification
from .env_store import NCCL_SETTINGS, Store, read_state
from .formats import SETTLED_FORMAT, digest
from .system import read, write

_IN_GENERATION = (
    "bin/*",
    "conda-meta/*.json",
    "etc/gpufleet/**/*.*",
    "lib/python*/site-packages/*.dist-info",
    "lib/python*/site-packages/gpufleet_*.p[yt]*",
    "lib/python*/site-packages/gpufleet_jobs/*.*",
)
_OF_SYSTEM = (
    "etc/nccl.conf",
    "etc/security/limits.d/gpufleet-memlock.conf",
    "usr/local/cuda",
    "var/lib/dpkg/status",
    "var/lib/rpm/Packages",
    "var/lib/rpm/rpmdb.sqlite",
    driver_state.RECORD,
)


def _marks(store: Store, names: list[str], published: list[str], root: Path) -> Iterator[object]:
    """Of all that a role would repair, and all that a verification rests on."""
    paths = [*(root / name for name in _OF_SYSTEM), *(Path(path).expanduser() for path in published)]
    paths += [*store.root.glob("toolkits/*/gpufleet.json"), store.root / NCCL_SETTINGS.replace(".", f"{store.suffix}.")]
    for toolkit in sorted(store.root.glob("toolkits/[!.]*/gpufleet.json")):
        yield toolkit_contents.lost(toolkit.parent, names_only=bool(store.suffix))
    for name in names:
        generation, record = store.live(name), verification.record_of(store, name)
        yield str(generation), record.get("key"), record and record["report"]["status"]
        yield str(store.staged(name)), store.rolled_back(name).exists()
        if generation:
            paths += [path for pattern in _IN_GENERATION for path in generation.glob(pattern)]
            yield (generation / "bin/python").exists(), env_contents.fault(generation, names_only=bool(store.suffix))
            yield not read_state(generation)["plan"].get("docker") or container_env.is_whole(generation)
    for path in sorted(paths):
        if os.path.lexists(path):
            about = path.lstat()
            yield str(path), about.st_size, about.st_mtime_ns, about.st_mode
    yield [(root / node).exists() for node in (*verification.DEVICE_NODES, verification.NPU_NODE)]
    yield read(root / "proc/driver/nvidia/version"), os.geteuid()


def _path(store: Store) -> Path:
    return store.root / "verified" / f".settled{store.suffix}.json"


def _state(store: Store, wish: Mapping[str, Any], root: Path) -> dict[str, Any]:
    marks = digest(list(_marks(store, wish["names"], wish["published"], root)))
    return {"format": SETTLED_FORMAT, "inputs": wish["inputs"], "host": marks}


def record(store: Store, wish: Mapping[str, Any], root: Path = Path("/")) -> None:
    write(_path(store), json.dumps({**_state(store, wish, root), "locks": list(wish["locks"])}) + "\n")


def holds(store: Store, wish: Mapping[str, Any], root: Path = Path("/")) -> bool:
    """Locks that were made since, for other hosts, play no part."""
    try:
        recorded = json.loads(read(_path(store)))
        locks = set(recorded.pop("locks"))
    except (ValueError, KeyError, TypeError, AttributeError):
        return False
    if not locks <= set(wish["locks"]) or recorded != _state(store, wish, root):
        return False
    if any(verification.is_due(verification.record_of(store, name)) for name in wish["names"]):
        return False
    if not wish["group"]:
        return True
    from .sharing import share  # a host compiles each module that it imports, on every call

    return not any(share(store, path, wish["group"], True) for path in filter(None, map(store.live, wish["names"])))
