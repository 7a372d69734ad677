"""The files that each kind of work needs, and where the controller gets them."""

from __future__ import annotations

import os
import tarfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..module_utils import conda_prefix, download, git_checkout
from ..module_utils.access import with_login
from ..module_utils.formats import digest
from ..module_utils.system import HostError, must
from .errors import LockError
from .fleet_cache import Need
from .network import Network

Row = Mapping[str, Any]
Once = Callable[[str, Callable[[], Any]], Any]  # gives all hosts of a run one answer, by name


@dataclass(frozen=True)
class Needs:
    network: Network
    once: Once

    def of_lock(self, lock: Row | None) -> list[Need]:
        lock = lock or {}
        needs = [*self.of_conda(lock.get("conda")), *(self._below("nvidia", row) for row in lock.get("redist", ()))]
        for index in ("pytorch", "pypi"):
            if rows := [row for row in lock.get("wheels", ()) if row["index"] == index]:
                needs += self.of_index(rows, lock["request"])
        return [*needs, *([of_git(lock["git"]["url"], lock["git"]["commit"])] if lock.get("git") else [])]

    def of_conda(self, conda: Row | None) -> list[Need]:
        """The installer first."""
        return [self._below("conda", row) for row in conda_prefix.rows_of(conda)]

    def _below(self, kind: str, row: Row) -> Need:
        return Need(row["sha256"], row["file"], lambda: [f"{url}/{row['file']}" for url in self.network.mirrors(kind)])

    def of_index(self, rows: Sequence[Row], request: Row) -> list[Need]:
        """Packages of one index."""
        return [Need(row["sha256"], row["file"], partial(self._located, row, rows, request)) for row in rows]

    def _located(self, row: Row, rows: Sequence[Row], request: Row) -> Iterator[str]:
        """A mirror is asked only when those before it have failed."""
        from .resolve_wheels import locate  # its libraries may be missing

        def ask(index: str) -> dict[str, str]:
            try:
                return locate(rows, request, with_login(index))
            except LockError as error:
                return {"error": str(error)}

        variant, urls, error = f"/{request['torch_variant']}" * (row["index"] == "pytorch"), 0, "no index lists it"
        for index in (mirror + variant for mirror in self.network.mirrors(row["index"])):
            found = self.once(f"located-{digest([index, rows])}", partial(ask, index))
            error = found.get("error", error)
            if url := found.get(row["sha256"]) or found.get(row["file"]):
                urls += 1
                yield url
        if not urls:
            raise HostError(
                f"cannot find {row['file']}: {error}\n"
                "Check the mirror. If no source has the file, `gpufleet lock --upgrade` makes the lock afresh"
            )


def of_files(*files: Row | None) -> list[Need]:
    """The user's files that are given by URL. A path names a file on the host."""
    given = [(file["location"], download.hash_of(file)) for file in files if file and "://" in file["location"]]
    return [Need(sha256, download.file_name(url), partial(list, [url])) for url, sha256 in given if sha256]


def of_git(url: str, commit: str) -> Need:
    """With its history and submodules."""

    def make(archive: Path) -> None:
        (source := archive.with_name("source")).mkdir()
        for step in git_checkout.steps(url, commit):
            must(f"check out {url} at {commit}", ["git", *step], {**os.environ, "GIT_TERMINAL_PROMPT": "0"}, source)
        with tarfile.open(archive, "w") as packed:
            packed.add(source, "source")

    return Need(f"git-{digest([url, commit])}", f"{url} at {commit}", make=make)
