"""The layout of a host's prefix. An environment is a link to one generation, which is never moved or rebuilt.

envs/NAME -> ../generations/NAME/N    what users activate
generations/NAME/N                    a conda prefix; whole once it holds a readable etc/gpufleet/state.json
src/NAME-COMMIT                       editable checkouts, which belong to the user
python/, toolkits/, etc/nccl.conf, cache/, logs/, verified/
"""

from __future__ import annotations

import json
import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Mapping, cast

from ..common import safe_paths
from ..common.errors import HostError
from ..common.files import flush, read, read_json, sync, write
from ..common.formats import STATE_FORMAT, format_problem
from ..common.locking import file_lock, install_lock
from ..common.resources import host_suffix
from ..common.schema import BuiltPlan, EnvState, Lock
from ..common.secret_variables import secrets_among

DEFAULT_PREFIX = "~/.local/share/gpufleet"
NCCL_SETTINGS = "etc/nccl.conf"
STATE = "etc/gpufleet/state.json"
OWN_CHECKS = "etc/gpufleet/checks"
LOCK_COPY = "etc/gpufleet/lock.json"
WHEEL_RECORDS = "etc/gpufleet/wheels"
_MARKS_OF_A_GENERATION = ("etc/gpufleet", "etc/conda/activate.d/gpufleet.sh")
_RUN_FROM = ("cache", "envs", "etc", "python", "src", "toolkits", "generations", "generations/*")


def usable_prefix(prefix: str) -> Path:
    if not os.path.isabs(prefix):
        raise HostError(f"the prefix {prefix!r} is relative; set gpufleet_prefix to an absolute path or one below ~")
    if unsafe := re.search(r"[^\w./+@,=~-]", prefix):
        raise HostError(
            f"the prefix {prefix!r} holds {unsafe.group()!r}, which conda packages write unquoted into scripts; "
            "set gpufleet_prefix to a path without it"
        )
    return Path(prefix)


class Store:
    def __init__(self, prefix: str) -> None:
        self.root = usable_prefix(prefix)
        self.cache = self.root / "cache"
        self.suffix = host_suffix(self.root)
        self._require_trust()

    def _require_trust(self) -> None:
        if safe_paths.is_root():
            os.umask(os.umask(0o022) | 0o022)
            safe_paths.require(self.root, (path for pattern in _RUN_FROM for path in self.root.glob(pattern)))

    def link(self, name: str) -> Path:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise HostError(f"{name!r} cannot name an environment; use letters, digits, '.', '_' and '-'")
        return self.root / "envs" / name

    def names(self) -> list[str]:
        return sorted(link.name for link in self.root.glob("envs/[!.]*") if is_whole(link))

    def all_names(self) -> list[str]:
        """List the environments, with those that never became live or have lost their state."""
        folders = self.root.glob("generations/[!.]*")
        return sorted(path.name for path in folders if self.generations(path.name) or self.broken(path.name))

    def live(self, name: str) -> Path | None:
        generation = self.linked(name)
        return generation if generation and is_whole(generation) else None

    def linked(self, name: str) -> Path | None:
        """Return the generation that the environment's link points to, whole or broken."""
        link = self.link(name)
        generation = next((path for path in self._folders(name) if path.resolve() == link.resolve()), None)
        if generation is None and link.exists():
            raise HostError(
                f"{link} was not made by gpufleet, and is left alone; move it, or set another gpufleet_prefix"
            )
        return generation

    def generations(self, name: str) -> list[Path]:
        """List the whole generations, newest first."""
        return [path for path in self._folders(name) if is_whole(path)]

    def broken(self, name: str) -> list[Path]:
        """List the generations that have lost their state, and that gpufleet is known to have made."""
        building = (self.root / "generations" / name / ".building").resolve()
        others = (path for path in self._folders(name) if not is_whole(path) and path.resolve() != building)
        return [path for path in others if any((path / mark).exists() for mark in _MARKS_OF_A_GENERATION)]

    @contextmanager
    def exclusive(self, name: str) -> Iterator[None]:
        """Wait for other runs on this host. The kernel frees the lock of a run that dies."""
        folder = self.root / "generations" / self.link(name).name
        with file_lock(self.cache / ".lock", shared=True), install_lock(
            folder / ".lock"
        ):  # the first keeps pruning away
            self._require_trust()  # the prefix may have appeared only now
            yield

    @contextmanager
    def new_generation(self, name: str) -> Iterator[Path]:
        """Yield the path of a new generation, and remove it if the block fails. Call it inside `exclusive`."""
        folder = self.root / "generations" / name
        building = folder / ".building"
        self.clear_up(name)
        path = folder / str(max((int(path.name) for path in self._folders(name)), default=0) + 1)
        building.symlink_to(path.name)
        sync(folder)  # or a power cut could leave a half-built folder that nothing marks as gpufleet's
        try:
            yield path
        except BaseException:
            shutil.rmtree(path, ignore_errors=True)
            raise
        finally:
            building.unlink()

    def clear_up(self, name: str) -> None:
        """Remove what a killed run was building or removing. Call it inside `exclusive`."""
        folder = self.root / "generations" / name
        shutil.rmtree(folder / ".removed", ignore_errors=True)
        if (building := folder / ".building").is_symlink():
            if not is_whole(building) and building.resolve() != self.link(name).resolve():
                shutil.rmtree(building.resolve(), ignore_errors=True)
            building.unlink()

    def switch(self, name: str, generation: Path, leaving: Mapping[str, str] | None = None) -> None:
        """Make a generation live. A rollback gives in `leaving` the record that `left` will return."""
        link = self.link(name)
        link.parent.mkdir(exist_ok=True)
        if leaving:  # before the link moves, so that no interruption leaves a rollback that the next run would undo
            write(self.rolled_back(name), json.dumps({"format": STATE_FORMAT, **leaving}) + "\n")
        flush(generation)
        if (live := self.live(name)) and live != generation:
            _point(generation.with_name(".previous"), live)
        _point(link, generation)
        (self.root / "generations" / name / ".next").unlink(missing_ok=True)
        if not leaving:
            self.forget_others(name)
        sync(link.parent)

    def forget_others(self, name: str) -> None:
        """Forget the staged generation, and the one that a rollback has left."""
        for path in filter(os.path.lexists, (self.rolled_back(name), self.root / "generations" / name / ".next")):
            path.unlink(missing_ok=True)

    def stage(self, name: str, generation: Path) -> None:
        """Name the generation that becomes live once it has its extensions and is verified."""
        _point(self.root / "generations" / name / ".next", generation)

    def staged(self, name: str) -> Path | None:
        recorded = (self.root / "generations" / name / ".next").resolve()
        return next((path for path in self.generations(name) if path.resolve() == recorded), None)

    def previous(self, name: str) -> Path | None:
        """Return the generation that was live before this one. Where that is not recorded, the one built before it."""
        live, recorded = self.live(name), (self.root / "generations" / name / ".previous").resolve()
        others = [path for path in self.generations(name) if path != live]
        older = (path for path in others if not live or int(path.name) < int(live.name))
        return next((path for path in others if path.resolve() == recorded), None) or next(older, None)

    def left(self, name: str) -> dict[str, str]:
        """Return the `generation` and `fingerprint` that a rollback has left, if one holds.

        Release 0.3.0 wrote no format.
        """
        path = self.rolled_back(name)
        try:
            record = {"format": STATE_FORMAT, **json.loads(read(path) or "{}")}
        except (ValueError, TypeError):
            raise HostError(f"{path} is damaged; remove it") from None
        if problem := format_problem(record, STATE_FORMAT):
            raise HostError(f"{path} {problem}")
        return record

    def refuse_return(self, name: str, what: str) -> None:
        """Refuse what a rollback has left. Otherwise the next run, perhaps from cron, would undo the rollback."""
        raise HostError(f"it was rolled back from this very {what}, and stays as it is. {self.after_rollback(name)}")

    def after_rollback(self, name: str) -> str:
        """Tell the two ways to make a host that was rolled back agree with the controller again."""
        return (
            "To stay, undo the change in the inventory. If it came from `gpufleet lock --upgrade`, restore .gpufleet "
            "from version control, or delete the lock and this host's file in .gpufleet/hosts, and `gpufleet apply` "
            f"takes them from the live generation. To go forward: {self.way_forward(name)}"
        )

    def way_forward(self, name: str) -> str:
        return f"`gpufleet rollback {name} --to {self.left(name)['generation']}`"

    def rolled_back(self, name: str) -> Path:
        """Return the record of the generation that a rollback has left."""
        return self.root / "generations" / name / ".rolled-back"

    def _folders(self, name: str) -> list[Path]:
        folders = (path for path in (self.root / "generations" / name).glob("*") if path.name.isdigit())
        return sorted(folders, key=lambda path: int(path.name), reverse=True)


def _point(link: Path, target: Path) -> None:
    staged = link.with_name(f".{link.name}.new")
    staged.unlink(missing_ok=True)
    staged.symlink_to(os.path.relpath(target, link.parent))
    os.replace(staged, link)


def is_whole(generation: Path) -> bool:
    """Tell whether a generation has its state. A power cut or a purge may have left that empty, or taken it."""
    try:
        return "format" in json.loads((generation / STATE).read_bytes())
    except PermissionError:  # one with secrets is closed to other users
        return os.path.exists(generation / STATE)
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return False


def read_lock(generation: Path) -> Lock:
    """Return the generation's copy of its lock. It is empty when that is lost or damaged."""
    return cast(Lock, read_json(generation / LOCK_COPY))


def read_state(generation: Path) -> EnvState:
    path = generation / STATE
    try:
        state: EnvState = json.loads(path.read_bytes())
    except ValueError as error:
        raise HostError(f"{path} is damaged ({error}); remove {generation} and run again") from None
    if problem := format_problem(state, STATE_FORMAT):
        raise HostError(f"{path} {problem}")
    return state


def write_state(generation: Path, state: EnvState) -> None:
    mode = 0o600 if secrets_among(state.get("plan", {}).get("environment") or {}) else 0o644
    write(generation / STATE, json.dumps({"format": STATE_FORMAT, **state}, indent=1) + "\n", mode)


def site_packages(generation: Path, python: str) -> Path:
    return generation / f"lib/python{python}/site-packages"


def has_torch(plan: BuiltPlan) -> bool:
    """Tell whether an environment has torch. One that someone else made has no variant among its pins."""
    return "torch" in plan["pins"] or "variant" not in plan["pins"]


def installed(generation: Path, python: str) -> list[str]:
    """Return the environment's distributions, as NAME-VERSION."""
    return sorted(path.stem for path in site_packages(generation, python).glob("*.dist-info"))
