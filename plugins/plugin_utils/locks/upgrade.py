"""Locks in the making. `gpufleet lock` works in a scratch folder, shows what differs, and only then accepts it.

SCRATCH/DIGEST/origin       the lock folder that this one stands in for
SCRATCH/DIGEST/used/HOST    the names of the files that the host's roles have used
"""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from ...module_utils.common.files import read, write
from ...module_utils.common.formats import digest
from ...module_utils.common.locking import file_lock
from ...module_utils.prefix import micromamba
from ..common.schema import Choice
from .store import LockStore

Change = dict[str, str | None]


def stand_in(scratch: Path, folder: Path, host: str, afresh: bool) -> LockStore:
    """Return a copy of the lock folder, or with `afresh` an empty one."""
    draft = folder if folder.is_relative_to(scratch) else scratch / digest(str(folder))
    with file_lock(scratch / ".lock"):
        if not draft.exists():
            if not afresh:
                for part in ("locks", "hosts"):
                    if (folder / part).is_dir():
                        shutil.copytree(folder / part, draft / part)
            write(draft / "origin", str(folder))

    def note(name: str, _: Path) -> None:
        with file_lock(_used(draft, host)) as listing:
            listing.write(f"{name}\n".encode())

    return LockStore(draft, host, note=note)


def _used(draft: Path, host: str) -> Path:
    return draft / "used" / quote(host, safe="")


@dataclass(frozen=True)
class Draft:
    """One host's part."""

    old: LockStore
    new: LockStore

    @classmethod
    def of(cls, scratch: Path, host: str) -> Draft | None:
        folder = next((folder for folder in scratch.iterdir() if _used(folder, host).exists()), None)
        return cls(LockStore(read(folder / "origin"), host), LockStore(folder, host)) if folder else None

    @property
    def locks(self) -> list[str]:
        names = read(_used(self.new.folder, self.new.host)).splitlines()
        return sorted({name.removeprefix("locks/") for name in names if name.startswith("locks/")})

    @property
    def packages(self) -> set[str]:
        """Name the Python packages of the host's locks."""
        locks = [self.new.lock(self.new.folder / "locks" / name) or {} for name in self.locks]
        from_git = {git["package"] for lock in locks if (git := lock.get("git"))}
        sources = {each["name"] for lock in locks for each in lock.get("request", {}).get("sources", ())}
        return {*from_git, *sources, *(row["name"] for lock in locks for row in lock.get("wheels", ()))}

    def changes(self, stacks: Iterable[str]) -> Iterator[Change]:
        """Yield each difference, with `of` (an environment, toolkit or extension), `name`, `old` and `new`."""
        before, after = (store.choices(store.host) for store in (self.old, self.new))
        for name in stacks:
            old, new = before.get(name, {}), after[name]
            earlier = _described(self.old, old, old.get("lock") or self._lock_by_pins(old, new)) if old else {}
            now = _described(self.new, new, new["lock"])
            known = now if "plan" in old or not old else {k: v for k, v in now.items() if not k.startswith("plan's")}
            yield from _differences(name, earlier, known)
        of_stacks = {self.new.own_lock(choice["lock"]).name for choice in after.values() if "lock" in choice}
        for name in (name for name in self.locks if name not in of_stacks):
            yield from _differences(name.rpartition("-")[0], _packages(self.old, name), _packages(self.new, name))
        older, newer = (store.record(store.host).get("held", {}) for store in (self.old, self.new))
        for part, file in newer.items():
            label = part.rpartition(" ")[0]
            alike = (other for key, other in reversed(older.items()) if key.rpartition(" ")[0] == label)
            if (earlier_file := older.get(part) or next(alike, file)) != file:
                old_value, new_value = self.old.held(earlier_file), self.new.held(file)
                yield from _differences(label, _flat(old_value) or {"": "none"}, _flat(new_value))

    def _lock_by_pins(self, old: Choice, new: Choice) -> str:
        """Find the earlier lock by its pins. Up to 0.3.0 a host's file did not name its lock."""
        start = self.old.lock_path((self.new.held_plan(new) or {})["stack"], old["pins"], {}).name.rpartition("-")[0]
        names = [path.name for path in self.old.folder.glob(f"locks/{start}-*.json")]
        return names[0] if len(names) == 1 else str(new["lock"])


def _described(store: LockStore, choice: Choice, lock: str) -> dict[str, str]:
    plan = store.held_plan(choice) or {}
    parts: dict[str, object] = {key: plan[key] for key in ("settings", "environment", "job") if key in plan}
    if plan:
        parts["arguments"] = " ".join(plan["arguments"])
        parts |= {key: value for key, value in plan["install"].items() if key != "lock_request"}
    rest = {f"plan's {key}": value for key, value in _flat(parts).items()}
    return {**_flat(choice["pins"]), **_packages(store, lock), **rest}


def _packages(store: LockStore, name: str) -> dict[str, str]:
    """Give each package its version, and behind a # what tells two builds of it apart."""
    lock = store.lock(store.own_lock(name)) or {}
    conda, git = micromamba.packages_of(lock), lock.get("git") or lock
    found = {f"conda's {row['name']}": f"{row['version']}#{row['sha256'][:8]}" for row in conda}
    found |= {row["name"]: f"{row['version']}#{row['sha256'][:8]}" for row in lock.get("wheels", ())}
    found |= {Path(row["file"]).name: row["sha256"][:8] for row in lock.get("redist", ())}
    for package in lock.get("request", {}).get("sources", ()):
        found[package["name"]] = package.get("commit") or package["sha256"]
    for extension, source in lock.get("extensions", {}).items():
        found[extension] = source.get("commit") or f"{source.get('version', 'archive')}#{source['sha256'][:8]}"
    return found | ({"commit": git["commit"]} if "commit" in git else {})


def _flat(value: object, path: str = "") -> dict[str, str]:
    """Return each value by its path. A long text is shown by its digest."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = {item.get("name", position): item for position, item in enumerate(value)}
    if isinstance(value, dict):
        return {k: v for key, item in value.items() for k, v in _flat(item, f"{path}.{key}".lstrip(".")).items()}
    if value is None:
        return {}
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    return {path or "text": f"text {digest(text)[:8]}" if "\n" in text else text} if text else {}


def _differences(of: str, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Change]:
    if new and not old:
        yield {"of": of, "name": "lock", "old": None, "new": "new"}
        return
    for name in (name for name in {**new, **old} if name and old.get(name) != new.get(name)):
        sides = [side.get(name) for side in (old, new)]
        versions = [text and text.partition("#")[0] for text in sides]
        was, now = versions if versions[0] != versions[1] else sides
        if was is None or now is None or ("#" in was) == ("#" in now):  # else one side has only the pin
            yield {"of": of, "name": name, "old": was, "new": now}


def accept(drafts: Sequence[Draft]) -> None:
    """Put the drafted locks in place. Hosts that are not among these keep the locks that they have."""
    for folder in {draft.old.folder for draft in drafts}:
        own = [draft for draft in drafts if draft.old.folder == folder]
        store, sources = own[0].old, {name: draft.new for draft in own for name in draft.locks}
        of_stacks = {choice.get("lock") for draft in own for choice in draft.new.choices(draft.new.host).values()}
        others = {host: store.record(host) for host in set(store.hosts()) - {draft.old.host for draft in own}}
        for name, source in sources.items():
            text, path = read(source.folder / "locks" / name), folder / "locks" / name
            if (before := read(path)) not in ("", text):
                for host, record in others.items():
                    named = {choice.get("lock", name) for choice in record["stacks"].values()}
                    if name not in record.get("kept", {}) and (name in named or name not in of_stacks):
                        write(copy := path.with_stem(f"{path.stem}-{digest(before)}"), before + "\n")
                        LockStore(folder, host).amend("kept", {name: copy.name})
            store.replace_lock(name, text)
        for draft in own:
            draft.old.adopt_host(draft.new, draft.locks)
