"""Unpack tar and zip archives that have one top folder, without letting them write outside the target."""

from __future__ import annotations

import os
import tarfile
import zipfile
from pathlib import Path

from .errors import HostError


def unpack(archive: Path, target: Path) -> None:
    """Merge the content of the archive's top folder into `target`."""
    target.mkdir(parents=True, exist_ok=True)
    root = target.resolve()
    with archive.open("rb") as file:
        if file.read(4) == b"PK\x03\x04":
            _unpack_zip(archive, root)
            return
    try:
        with tarfile.open(archive) as members:
            for member in members:
                member.name = _below_top(member.name)
                if member.islnk():
                    member.linkname = _below_top(member.linkname)
                if member.name:
                    _check(member, root, archive)
                    member.uid, member.gid, member.uname, member.gname = os.getuid(), os.getgid(), "", ""
                    member.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
                    if not member.isdir():
                        (root / member.name).unlink(missing_ok=True)
                    members.extract(member, root)
    except (tarfile.TarError, EOFError) as error:
        raise HostError(f"{archive.name} is not a whole tar archive ({error}); fetch it again") from None


def _unpack_zip(archive: Path, root: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as members:
            for member in members.infolist():
                if not member.is_dir() and _below_top(member.filename):
                    member.filename = _below_top(member.filename)
                    members.extract(member, root)  # it makes no links, and drops each `..`
    except zipfile.BadZipFile as error:
        raise HostError(f"{archive.name} is not a whole zip archive ({error}); fetch it again") from None


def _below_top(name: str) -> str:
    return "/".join([part for part in name.split("/") if part not in ("", ".")][1:])


def _check(member: tarfile.TarInfo, root: Path, archive: Path) -> None:
    place = root / member.name
    reached = [place.parent.resolve() / place.name if place.name != ".." else place.resolve()]
    if member.issym() or member.islnk():
        reached.append(((place.parent if member.issym() else root) / member.linkname).resolve())
    if member.isdev() or any(root != path and root not in path.parents for path in reached):
        raise HostError(f"{archive.name} would write outside its folder ({member.name}); do not use this archive")
