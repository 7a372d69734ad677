"""Let a Unix group use an environment. Only what gpufleet made changes its group or mode."""

from __future__ import annotations

import grp
import os
import pwd
import re
import stat
import struct
from contextlib import suppress
from pathlib import Path
from typing import Iterator

from ..common.errors import HostError
from ..common.files import read
from ..common.process import run_or_fail
from ..prefix.activation import activated
from ..prefix.store import Store, read_lock, read_state

# By folder below the prefix, the names that gpufleet gives to what it puts there.
_OWN_NAMES = {
    ".": r"envs|generations|cache|logs|verified|toolkits|src|etc|python|\.python-\w+|lost\+found",
    "src": r".+-[0-9a-f]{12}",
    "etc": r"nccl(@.+)?\.conf|shared",
}
_BUILD_PRODUCTS = ("*.so", "*version.py", "*.egg-info", "*.egg-info/*")
_ACL_NAMED_GROUP = 0x08


class StaleLogin(HostError):
    """The user has joined the group since this login began."""


def group_id(group: str) -> int:
    try:
        return grp.getgrnam(group).gr_gid
    except KeyError:
        raise HostError(f"there is no group {group!r}; create it, or correct gpufleet_group") from None


def require_membership(group: str) -> None:
    """Refuse a group that this process cannot give files to."""
    gid = group_id(group)
    if os.geteuid() == 0 or gid in (os.getegid(), *os.getgroups()):
        return
    with suppress(KeyError):  # a user without an entry is in no further group
        user = pwd.getpwuid(os.geteuid())
        if gid in os.getgrouplist(user.pw_name, user.pw_gid):
            raise StaleLogin(f"{user.pw_name} joined the group {group} after this login began; log in again")
    raise HostError(f"this user is not in the group {group}; add it, or run with `become`")


def require_way_in(store: Store, group: str) -> None:
    """Refuse a prefix that the group could reach only through a change to someone else's folder."""
    gid, root = group_id(group), store.root.resolve()
    for parent in (*store.root.parents, *root.parents):
        if parent.exists() and not can_enter(parent, gid):
            raise HostError(
                f"the group {group} cannot enter {parent}; set gpufleet_prefix to a folder such as /opt/gpufleet"
            )
    if root.exists():
        _is_own_or_open(root, root, group)


def make_way(store: Store) -> None:
    """Make the folders above a new prefix, so that a strict umask does not shut the group out."""
    for parent in reversed(store.root.resolve().parents):
        if not parent.exists():
            parent.mkdir(exist_ok=True)
            parent.chmod(0o755)


def can_enter(folder: Path, gid: int | None) -> bool:
    """Tell whether the members of a group may pass through a folder. With no group, whether everyone may."""
    about = folder.stat()
    if about.st_gid == gid:
        return bool(about.st_mode & stat.S_IXGRP)
    with suppress(OSError):
        entries = struct.iter_unpack("<HHI", os.getxattr(folder, "system.posix_acl_access")[4:])
        for tag, permissions, named in entries:
            if (tag, named) == (_ACL_NAMED_GROUP, gid):
                return bool(permissions & 1 and about.st_mode & stat.S_IXGRP)  # the group's bits are the ACL's mask
    return bool(about.st_mode & stat.S_IXOTH)


def share(store: Store, generation: Path, group: str, check_mode: bool) -> bool:
    """Let the group read and run it. Only the owner may write: what one member changed, all would run."""
    gid = group_id(group)
    require_way_in(store, group)
    root = store.root.resolve()
    parts = list(_parts(root, generation.resolve()))
    ways = {root, root / "envs", root / "generations", generation.parent}
    ways |= {root / name for name in ("toolkits", "src", "etc") if any(p.startswith(f"{root / name}/") for p in parts)}
    own_ways = [str(way.resolve()) for way in sorted(ways) if _is_own_or_open(root, way, group)]
    changed = False
    for path in (*parts, *own_ways):
        about = os.lstat(path)
        mode = stat.S_IMODE(about.st_mode) & ~stat.S_IWGRP | (about.st_mode & (stat.S_IRUSR | stat.S_IXUSR)) >> 3
        if not stat.S_ISLNK(about.st_mode) and (about.st_gid, stat.S_IMODE(about.st_mode)) != (gid, mode):
            if check_mode:
                return True
            os.chown(path, -1, gid)  # first, or the earlier group could read a secret for a moment
            os.chmod(path, mode)
            changed = True
    return changed


def _is_own_or_open(root: Path, folder: Path, group: str) -> bool:
    """Return whether a folder on the way is gpufleet's to change. Refuse one that is neither that nor open."""
    stranger = next(_strangers(root, folder), None)
    if stranger and not can_enter(folder, group_id(group)):
        raise HostError(
            f"the group {group} cannot enter {folder}, which is left alone since it also holds {stranger.name}; open "
            f"it with `setfacl -m g:{group}:x {folder}`, or set gpufleet_prefix to a folder of its own"
        )
    return stranger is None


def _strangers(root: Path, folder: Path) -> Iterator[Path]:
    """Yield what others have put in one of the prefix's folders."""
    name = os.path.relpath(folder, root)
    if folder.is_dir():
        for path in sorted(folder.iterdir()):
            if name in _OWN_NAMES:
                own = bool(re.fullmatch(_OWN_NAMES[name], path.name))
            elif name == "envs":
                own = path.is_symlink()
            elif name == "toolkits":
                own = (path / "gpufleet.json").exists()
            else:
                own = name != "generations" or (path / ".lock").exists() or any(path.glob("*/etc/gpufleet"))
            if not own:
                yield path
            elif name == "." and path.name in ("envs", "generations", "toolkits", "src", "etc"):
                yield from _strangers(root, path)


def _parts(root: Path, generation: Path) -> Iterator[str]:
    """Yield the files and folders that gpufleet made, and that a user of the environment reads."""
    yield from _walk(generation)
    for record in root.glob("toolkits/[!.]*/gpufleet.json"):
        yield from _walk(record.parent)
    yield from (str(path) for path in root.glob("etc/nccl*.conf") if "# BEGIN gpufleet" in read(path))
    state = read_state(generation)
    if state["plan"].get("editable") and (git := read_lock(generation).get("git")):
        yield from _of_checkout(root / "src" / f"{generation.parent.name}-{git['commit'][:12]}", generation)


def _of_checkout(checkout: Path, generation: Path) -> Iterator[str]:
    """Yield the tracked files of an editable checkout, and what its build added. All else there is the user's."""
    if not checkout.is_dir():
        return
    command = activated(generation, "git", "-C", checkout, "ls-files", "-z", "--recurse-submodules")
    tracked = [Path(name) for name in run_or_fail(f"list the files of {checkout}", command).split("\0")[:-1]]
    folders = {checkout / folder for name in tracked for folder in name.parents}
    built = [path for folder in folders for pattern in _BUILD_PRODUCTS for path in folder.glob(pattern)]
    paths = [*folders, *(checkout / name for name in tracked), *built]
    yield from (str(path) for path in paths if os.path.lexists(path))


def _walk(tree: Path) -> Iterator[str]:
    """Leave out Python's caches, which any use may add to and which it does without."""
    for folder, folders, names in os.walk(tree):
        folders[:] = [name for name in folders if name != "__pycache__"]
        yield folder
        yield from (os.path.join(folder, name) for name in names)
