"""Downloads that are checked against a SHA-256 before anything can use them, and kept in CACHE/SHA256/NAME."""

from __future__ import annotations

import errno
import hashlib
import os
import re
import shutil
import ssl
import time
import urllib.request
from contextlib import suppress
from functools import lru_cache
from http.client import HTTPException
from pathlib import Path
from typing import Any, Iterable, Mapping
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit

from ..common import safe_paths
from ..common.errors import HostError
from ..common.files import put_in_place, read, write
from ..common.locking import file_lock
from ..common.schema import UserFile
from ..common.secret_variables import redact, without_credentials
from .credentials import authorization

_PAUSES = (1, 4, 16)  # seconds between rounds of the sources
_LONGEST_WAIT = 60  # whatever Retry-After asks
_TRY_AGAIN = (408, 429)
_STAMP = ".whole"  # the name, size and time of the file when its hash was last right


def open_url(url: str, timeout: float, headers: Mapping[str, str] | None = None, method: str = "GET") -> Any:
    """Open a URL with the login that belongs to it. A redirect does not get the login."""
    sent = {"User-Agent": "gpufleet", **(headers or {})}
    request = urllib.request.Request(without_credentials(url), headers=sent, method=method)
    if login := authorization(url):
        request.add_unredirected_header("Authorization", login)
    secure = [urllib.request.HTTPSHandler(context=_tls(os.environ.get("SSL_CERT_FILE")))]
    return urllib.request.build_opener(*secure).open(request, timeout=timeout)


@lru_cache(maxsize=None)
def _tls(_certificates: str | None) -> ssl.SSLContext:
    """Make the TLS context once. Reading the certificates takes longer than most downloads."""
    return ssl.create_default_context()


def find(sha256: str, cache: Path) -> Path | None:
    """Return the cached file, if it is whole. It is hashed again only if it has changed."""
    folder = cache / sha256
    for path in folder.glob("[!.]*"):
        if read(folder / _STAMP) != _stamp(path):
            if sha256_of(path) != sha256:
                continue
            write(folder / _STAMP, _stamp(path))
        with suppress(OSError):
            os.utime(folder)  # its last use, for pruning
        return path
    return None


def distrust(sha256: str, cache: Path) -> None:
    (cache / sha256 / _STAMP).unlink(missing_ok=True)


def keep(file: Path, sha256: str, target: Path) -> Path:
    """Move a file into its folder of the cache, if it has this hash. Otherwise it is deleted."""
    if (found := sha256_of(file)) != sha256:
        file.unlink()
        raise ValueError(f"its SHA-256 is {found}, not the expected {sha256}")
    target.parent.mkdir(parents=True, exist_ok=True)
    put_in_place(file, target)
    write(target.with_name(_STAMP), _stamp(target))
    return target


def _stamp(path: Path) -> str:
    about = path.stat()
    return f"{path.name} {about.st_size} {about.st_mtime_ns}"


def file_name(url: str) -> str:
    return unquote(urlsplit(url).path).rpartition("/")[2].lstrip(".") or "file"


def fetch(urls: str | Iterable[str], sha256: str, cache: Path) -> Path:
    """Return the file, from the cache or the first source that has it.

    Of several processes that want it, one downloads.
    """
    if not re.fullmatch(r"[0-9a-f]{64}", sha256):
        raise HostError(f"{sha256!r} is not a SHA-256; correct it, or restore the lock that holds it")
    if found := find(sha256, cache):
        return found
    with file_lock(cache / sha256 / ".lock"):
        return find(sha256, cache) or _fetch_patiently([urls] if isinstance(urls, str) else urls, cache / sha256)


def _fetch_patiently(urls: Iterable[str], folder: Path) -> Path:
    """Download with retries.

    A round that gets further than any before it is not counted, so a thin line finishes in the end.
    """
    partial, pauses, furthest = folder / ".partial", iter(_PAUSES), 0
    errors: dict[str, Exception] = {}
    while True:
        for url in urls:
            try:
                _continue(url, partial)
                return keep(partial, folder.name, folder / file_name(url))
            except (OSError, ValueError, HTTPException) as error:
                if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                    partial.unlink(missing_ok=True)
                    raise HostError(f"there is no room in {folder.parent}; see `gpufleet cache`") from None
                errors[url] = error
                if (size := partial.stat().st_size if partial.exists() else 0) > furthest:
                    pauses, furthest = iter(_PAUSES), size
        urls, pause = [url for url, error in errors.items() if _may_pass(error)], next(pauses, None)
        if pause is None or not urls:
            causes = "; ".join(f"{url}: {error}" for url, error in errors.items()) or f"the file {folder.name}"
            raise HostError(redact(f"cannot download {causes}. Check the network, proxy and CA, or name a mirror"))
        time.sleep(max(pause, *(_wait_asked(errors[url]) for url in urls)))


def _may_pass(error: Exception) -> bool:
    if isinstance(error, HTTPError):
        return error.code >= 500 or error.code in _TRY_AGAIN
    return not isinstance(getattr(error, "reason", None), (FileNotFoundError, ssl.SSLCertVerificationError))


def _wait_asked(error: Exception) -> int:
    asked = error.headers.get("Retry-After", "") if isinstance(error, HTTPError) else ""
    return min(int(asked), _LONGEST_WAIT) if asked.isdecimal() else 0


def _continue(url: str, partial: Path) -> None:
    """Resume a download where an earlier attempt or run stopped, if the server allows."""
    start = partial.stat().st_size if partial.exists() else 0
    try:
        reply = open_url(url, 120, {"Range": f"bytes={start}-"} if start else {})
    except HTTPError as error:
        if error.code == 416 and start:  # it has no more; the hash tells whether these bytes are the file
            return
        raise
    with reply, partial.open("ab" if reply.getcode() == 206 else "wb") as file:
        shutil.copyfileobj(reply, file, 1 << 20)
        if getattr(reply, "length", None):
            raise HTTPException(f"the connection ended {reply.length} bytes early")


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def hash_of(file: UserFile) -> str:
    """Return the SHA-256 of a user's file, however it was written."""
    return str(file.get("sha256") or "").strip().lower().replace("sha256:", "")


def obtain(file: UserFile, cache: Path) -> Path:
    """Return the user's file, by its `location`: a URL, which needs a `sha256`, or a path on the host."""
    location, sha256 = file["location"], hash_of(file)
    if "://" in location:
        if not re.fullmatch(r"[0-9a-f]{64}", sha256):
            raise HostError(redact(f"{location} is downloaded only with its SHA-256; give that beside it"))
        return fetch(location, sha256, cache)
    path = Path(location).expanduser()
    if not path.is_file():
        raise HostError(f"{location} is not on this host; copy it there, or give a URL and its SHA-256")
    if sha256 and (found := sha256_of(path)) != sha256:
        raise HostError(f"the SHA-256 of {location} is {found}, not the expected {sha256}; fetch it again")
    try:
        safe_paths.require(path)
    except HostError:
        if not sha256:
            raise
        return fetch(path.absolute().as_uri(), sha256, cache)  # a copy that nobody else can alter
    return path
