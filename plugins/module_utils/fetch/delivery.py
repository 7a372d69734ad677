"""The host's side of delivery: say which files are lacking, take those that the controller sent, and find them."""

from __future__ import annotations

import json
import os
import shutil
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence
from urllib.error import HTTPError

from ..common import archives, isolation
from ..common.locking import file_lock
from ..common.process import outlive_connection
from ..common.resources import host_suffix
from . import credentials, download


class MissingFiles(Exception):
    """The work waits for files. Its argument is the module's answer to the controller."""


@dataclass
class Delivery:
    mirrors: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by kind; "" is the client's default
    needs: Mapping[str, str | None] = field(default_factory=dict)  # SHA-256 by key; None until the controller has one
    incoming: Mapping[str, str] = field(default_factory=dict)  # SHA-256 by path
    unless_answers: Sequence[str] = ()  # a host that reaches one of these URLs downloads for itself
    only_delivered: Sequence[str] = ()  # the keys of files that nobody but the controller has
    files: dict[str, Path] = field(default_factory=dict)  # by key, after `require`

    def sources(self, kind: str) -> Sequence[str]:
        return self.mirrors.get(kind) or [""]

    def require(self, cache: Path) -> None:
        """Call it just before the work that needs the files, so that a host with nothing to do is sent none."""
        for path, sha256 in self.incoming.items():
            _take(Path(path), sha256, cache)
        found = {key: download.find(sha256, cache) if sha256 else None for key, sha256 in self.needs.items()}
        self.files = {key: path for key, path in found.items() if path}
        lacking = [key for key in self.needs if key not in self.files]
        if lacking and any(map(_answers, self.unless_answers)):
            lacking = [key for key in lacking if key in self.only_delivered]
        if lacking:
            shared = host_suffix(cache.parent.parent) and _identity(cache)
            raise MissingFiles({"lacking": lacking, "shared": shared})


@contextmanager
def supplied(module: Any) -> Iterator[Delivery]:
    """Yield the `supply` that the action plugin gave a module, with its variables and network settings in effect."""
    outlive_connection()
    given = json.loads(module.params["supply"] or "{}")
    try:
        with isolation.chosen(given.pop("environment", {})), credentials.using(given.pop("access", {})):
            yield Delivery(**given)
    except MissingFiles as waiting:
        module.exit_json(changed=False, **waiting.args[0])


def _take(path: Path, sha256: str, cache: Path) -> None:
    """Move a delivered file into the cache.

    A damaged file is dropped, and so asked for again. Another user's is copied, since that user could alter it.
    """
    folder = cache / sha256
    with file_lock(folder / ".lock"), suppress(ValueError):
        partial = folder / ".partial"
        if path.stat().st_uid == os.geteuid():
            shutil.move(str(path), partial)
        else:
            shutil.copyfile(path, partial)
            with suppress(OSError):
                path.unlink()
        partial.chmod(0o644)
        download.keep(partial, sha256, folder / path.name.partition("-")[2])


def _answers(url: str) -> bool:
    try:
        download.open_url(url, 5, method="HEAD").close()
    except HTTPError as error:
        return error.code in (404, 405, 501)
    except (OSError, ValueError, HTTPException):
        return False
    return True


def _identity(cache: Path) -> str:
    with file_lock(cache / ".id") as file:
        file.seek(0)
        if not (name := file.read()):
            file.write(name := uuid.uuid4().hex.encode())
    return name.decode()


def checked_out(supply: Delivery, target: Path, start: str = "git-") -> bool:
    """Unpack the git source whose key starts so, if the controller sent it."""
    archive = next((path for key, path in supply.files.items() if key.startswith(start)), None)
    if archive:
        archives.unpack(archive, target)
    return bool(archive)
