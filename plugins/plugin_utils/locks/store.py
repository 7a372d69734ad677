"""The controller's lock folder: the locks, and the pins that each host was given."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, cast
from urllib.parse import quote, unquote

from ...module_utils.common.files import read, write
from ...module_utils.common.formats import CHOICES_FORMAT, LOCK_FORMAT, digest, format_problem
from ...module_utils.common.locking import file_lock
from ...module_utils.common.schema import Lock, LockRequest, StackPlan
from ..common.errors import LockError, NotBundledError
from ..common.schema import Choice, HostRecord


class LockStore:
    """As one host sees it.

    locks/NAME.json
    hosts/HOST.json           `stacks`: its choices; `held`: names of held values; `kept`: its own copies of locks
    hosts/held/DIGEST.json    a plan, or a text or recipe of the release that made it
    """

    def __init__(
        self, folder: str | Path, host: str = "", offline: bool = False, note: Callable[[str, Path], None] | None = None
    ) -> None:
        """Open the folder. Offline, nothing is resolved. `note` is told of each file that is used."""
        self.folder, self.host = Path(folder).expanduser().absolute(), host
        self.offline, self._note = offline, note

    def lock_path(self, stack: str, pins: dict[str, str], request: LockRequest) -> Path:
        parts = [stack, pins.get(stack), "torch" in pins and f"torch{pins['torch']}", pins["variant"]]
        name = "-".join(part for part in parts if part)
        return self.folder / "locks" / f"{name}-{digest(request)}.json"

    def ensure_lock(
        self, path: Path, resolve: Callable[[], Lock], check_mode: bool = False
    ) -> tuple[Lock | None, bool]:
        """Return the lock, and whether this call made it or would.

        Of many hosts with one plan, one resolves and the rest wait.
        """
        if path.parent == self.folder / "locks":
            path = self.own_lock(path.name)
        result = self._find_or_resolve(path, resolve, check_mode)
        self._used(path)  # only now, since a lock that cannot be resolved must not be packed into a bundle
        return result

    def _find_or_resolve(self, path: Path, resolve: Callable[[], Lock], check_mode: bool) -> tuple[Lock | None, bool]:
        lock = self.lock(path)
        if self.offline and not lock:
            raise NotBundledError(
                f"the bundle lacks the lock {path.stem}, so this host or its request is not what the bundle was made "
                "for; make it again, from this inventory and fresh facts"
            )
        if lock or check_mode:
            return lock, not lock
        with self._writing(path):
            if lock := self.lock(path):
                return lock, False
            lock = {"format": LOCK_FORMAT, **resolve()}
            _write(path, lock)
            return lock, True

    def lock(self, path: Path) -> Lock | None:
        return cast(Lock | None, _read(path, LOCK_FORMAT, "request"))

    def own_lock(self, name: str) -> Path:
        """Return the lock of this name; or the host's copy of it, if other hosts have been upgraded since."""
        kept = self.record(self.host).get("kept", {}).get(name) if self.host else None
        return self.folder / "locks" / Path(kept or name).name

    def hosts(self) -> list[str]:
        return [unquote(path.stem) for path in self.folder.glob("hosts/*.json")]

    def record(self, host: str) -> HostRecord:
        stored = cast(HostRecord | None, _read(self._choices_path(host), CHOICES_FORMAT, "stacks"))
        return stored or {"format": CHOICES_FORMAT, "stacks": {}}

    def choices(self, host: str) -> dict[str, Choice]:
        """Return, by stack: the `key` of the request that was answered, the `pins` that answered it, and what holds
        them.
        """
        return self.record(host)["stacks"]

    def amend(self, section: Literal["stacks", "held", "kept"], entries: Mapping[str, object]) -> None:
        """Change the host's file. None removes an entry."""

        def amended(record: HostRecord) -> Mapping[str, object]:
            merged = {key: value for key, value in {**record.get(section, {}), **entries}.items() if value is not None}
            return {**record, section: merged} if merged or section in record else record

        self._used(path := self._choices_path(self.host))
        if amended(record := self.record(self.host)) != record:
            with self._writing(path):
                _write(path, amended(self.record(self.host)))

    def held(self, name: str | None) -> object:
        document = name and _read(self._held_path(name), CHOICES_FORMAT, "value")
        if not name or not document:
            return None
        self._used(self._held_path(name))
        return document["value"]

    def held_plan(self, choice: Choice) -> StackPlan | None:
        return cast(StackPlan | None, self.held(choice.get("plan")))

    def hold(self, value: object) -> str:
        """Store a value, and return its name. Hosts with the same value share the file."""
        self._used(path := self._held_path(name := digest(value)))
        if not path.exists():
            with self._writing(path):
                _write(path, {"format": CHOICES_FORMAT, "value": value})
        return name

    def adopt(self, other: LockStore) -> None:
        """Take a bundle's locks, and its pins for this host."""
        names = [path.name for path in other.folder.glob("locks/*.json")]
        for name in names:
            self.replace_lock(name, read(other.folder / "locks" / name))
        self.adopt_host(other, names)

    def replace_lock(self, name: str, text: str) -> None:
        """Replace a lock. What is replaced is kept in `replaced`, here and in `adopt_host`."""
        if text != read(target := self.folder / "locks" / name):
            with self._writing(target):
                self._keep(target, text)
                write(target, text + "\n")

    def adopt_host(self, other: LockStore, locks: Iterable[str]) -> None:
        """Take what the other folder holds for this host, which from now on uses these `locks` themselves."""
        own, new = self.record(self.host), other.record(self.host)
        stacks, values = new["stacks"], new.get("held", {})
        for name in (*(choice.get("plan") for choice in stacks.values()), *values.values()):
            if (value := other.held(name)) is not None:
                self.hold(value)
        labels = {part.rpartition(" ")[0] for part in values}
        outdated = {part: None for part in own.get("held", {}) if part.rpartition(" ")[0] in labels}
        if any(own["stacks"].get(name, choice) != choice for name, choice in stacks.items()) or any(
            own["held"][part] != values.get(part) for part in outdated
        ):
            self._keep(self._choices_path(self.host), "")
        self.amend("held", outdated | values)
        self.amend("kept", dict.fromkeys(locks) | new.get("kept", {}))
        self.amend("stacks", stacks)

    def _keep(self, path: Path, unless: str) -> None:
        if (text := read(path)) not in ("", unless):
            write(self.folder / "replaced" / f"{path.stem}-{digest(text)}.json", text + "\n")

    def _used(self, path: Path) -> None:
        if self._note:
            self._note(os.path.relpath(path, self.folder), path)

    def _choices_path(self, host: str) -> Path:
        return self.folder / "hosts" / f"{quote(host, safe='')}.json"

    def _held_path(self, name: str) -> Path:
        return self.folder / "hosts/held" / f"{Path(name).name}.json"

    @contextmanager
    def _writing(self, path: Path) -> Iterator[None]:
        try:
            guards = self.folder / "guards"
            write(guards / ".gitignore", "*\n")
            with file_lock(guards / path.name):
                yield
        except OSError as error:
            raise LockError(
                f"cannot write {path}: {error.strerror}; set gpufleet_lock_dir to a writable folder"
            ) from None


def _read(path: Path, version: int, key: str) -> dict[str, object] | None:
    way_out = "restore it from version control, or delete it to resolve afresh"
    try:
        document: dict[str, object] = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError) as error:
        raise LockError(f"cannot read {path} ({error}); {way_out}") from None
    if problem := format_problem(document, version):
        raise LockError(f"{path} {problem}")
    if key not in document:
        raise LockError(f"{path} lacks {key}; {way_out}")
    return document


def _write(path: Path, document: Mapping[str, object]) -> None:
    write(path, json.dumps(document, indent=1) + "\n")
