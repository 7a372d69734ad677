"""Tell whether a host is as the last complete run left it. A doubt counts as a change."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Iterator

from ..common.files import read, read_json, write
from ..common.formats import SETTLED_FORMAT, digest
from ..common.schema import RunStamp
from ..envs import container
from ..prefix import contents, toolkit_contents
from ..prefix.store import NCCL_SETTINGS, Store, read_state
from ..vendors.nvidia import driver_state
from ..vendors.registry import RUNTIMES
from . import verification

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
    """Yield a mark of all that a role would repair, and all that a verification rests on."""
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
            yield (generation / "bin/python").exists(), contents.fault(generation, names_only=bool(store.suffix))
            yield not read_state(generation)["plan"].get("docker") or container.is_whole(generation)
    for path in sorted(paths):
        if os.path.lexists(path):
            about = path.lstat()
            yield str(path), about.st_size, about.st_mtime_ns, about.st_mode
    nodes = (*verification.DEVICE_NODES, *(runtime.device_node for runtime in RUNTIMES.values()))
    yield [(root / node).exists() for node in nodes]
    yield read(root / "proc/driver/nvidia/version"), os.geteuid()


def _path(store: Store) -> Path:
    return store.root / "verified" / f".settled{store.suffix}.json"


def _state(store: Store, expected: RunStamp, root: Path) -> dict[str, object]:
    marks = digest(list(_marks(store, expected["names"], expected["published"], root)))
    return {"format": SETTLED_FORMAT, "inputs": expected["inputs"], "host": marks}


def record(store: Store, expected: RunStamp, root: Path = Path("/")) -> None:
    write(_path(store), json.dumps({**_state(store, expected, root), "locks": list(expected["locks"])}) + "\n")


def holds(store: Store, expected: RunStamp, root: Path = Path("/")) -> bool:
    """Tell whether the recorded run still stands. Locks that were made since, for other hosts, play no part."""
    recorded = read_json(_path(store))
    locks = set(recorded.pop("locks", ()))
    if not locks <= set(expected["locks"]) or recorded != _state(store, expected, root):
        return False
    if any(verification.is_due(verification.record_of(store, name)) for name in expected["names"]):
        return False
    if not expected["group"]:
        return True
    from ..envs.group_access import share  # a host compiles each module that it imports, on every call

    return not any(
        share(store, path, expected["group"], True) for path in filter(None, map(store.live, expected["names"]))
    )
