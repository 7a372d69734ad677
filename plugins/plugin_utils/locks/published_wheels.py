"""Look for the wheel that an extension's makers publish, read its binaries, and lock it by its hash."""

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import cast
from urllib.error import HTTPError

from ...module_utils.common.formats import digest
from ...module_utils.common.schema import ExtensionRecipe, Lock, LockRequest, StackPlan, UserFile
from ...module_utils.common.secret_variables import redact
from ...module_utils.extensions import wheel_fit
from ...module_utils.fetch import download
from ..common.errors import NotBundledError
from .store import LockStore

_NOT_PUBLISHED = (403, 404)  # a bucket of S3 answers 403 for what it lacks
_TIMEOUT = 20


@dataclass(frozen=True)
class PublishedWheels:
    store: LockStore
    mirrors: Mapping[str, str]  # the start of a URL, and what replaces it

    def locked(self, recipe: ExtensionRecipe, stack: StackPlan, downloads: Path, check_mode: bool) -> UserFile | None:
        """Return the wheel, if there is one that fits. The answer holds until `gpufleet lock --upgrade`."""
        path, request = self._lock_of(recipe["name"], recipe["published"], stack)
        url = self._mirrored(recipe["published"])
        try:
            lock, _ = self.store.ensure_lock(
                path, lambda: {"request": request, **_fetch(url, recipe, stack, downloads)}, check_mode
            )
        except NotBundledError:  # the bundle has the compiled wheel, or the source
            return None
        return {"location": url, "sha256": lock["wheels"][0]["sha256"]} if lock and lock["wheels"] else None

    def recalled(self, name: str, url: str, stack: StackPlan) -> str | None:
        """Return why the lock has no wheel, "" if it has one, and None if there is no lock."""
        lock = self.store.lock(self.store.own_lock(self._lock_of(name, url, stack)[0].name))
        return lock.get("reason", "") if lock else None

    def ask(self, url: str) -> str:
        """Return why the server gives no wheel, or "" if it has one. Nothing is downloaded."""
        try:
            download.open_url(self._mirrored(url), _TIMEOUT, {"Range": "bytes=0-1"}).close()
        except (OSError, ValueError, HTTPException) as error:
            return _why_not(error)
        return ""

    def _mirrored(self, url: str) -> str:
        start = max((start for start in self.mirrors if url.startswith(start)), key=len, default=None)
        return self.mirrors[start] + url.removeprefix(start) if start else url

    def _lock_of(self, name: str, url: str, stack: StackPlan) -> tuple[Path, LockRequest]:
        request = {"wheel": download.file_name(url), "for": [stack["pins"][key] for key in ("torch", "variant")]}
        request["capabilities"] = stack["capabilities"]
        return self.store.folder / "locks" / f"{name}-wheel-{digest(request)}.json", cast(LockRequest, request)


def _fetch(url: str, recipe: ExtensionRecipe, stack: StackPlan, downloads: Path) -> Lock:
    """Download the wheel into the cache, and return its part of the lock."""
    downloads.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=downloads) as folder:
        wheel = Path(folder, download.file_name(url))
        try:
            reply = download.open_url(url, _TIMEOUT)
        except (OSError, ValueError, HTTPException) as error:
            return {"wheels": [], "reason": _why_not(error)}
        with reply, wheel.open("wb") as file:
            shutil.copyfileobj(reply, file, 1 << 20)
        if misfit := wheel_fit.misfit(wheel, recipe["modules"], stack["capabilities"], True, Path(folder)):
            return {"wheels": [], "reason": f"its makers' wheel does not fit: {misfit}"}
        sha256, size = download.sha256_of(wheel), wheel.stat().st_size
        download.keep(wheel, sha256, downloads / sha256 / wheel.name)
    name, version = wheel.name.split("-")[:2]
    return {"wheels": [{"name": name, "version": version, "file": wheel.name, "sha256": sha256, "size": size}]}


def _why_not(error: Exception) -> str:
    if isinstance(error, HTTPError) and error.code in _NOT_PUBLISHED:
        return "its makers publish no wheel for this torch, CUDA and Python"
    return redact(f"the server of its makers' wheels did not answer ({getattr(error, 'reason', error)})")
