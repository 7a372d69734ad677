"""How a process reaches its sources: logins, a proxy, a private CA and mirrors of git.

A login is taken out of its URL as soon as it is read, and is put back only for the program that sends it.
"""

from __future__ import annotations

import base64
import netrc
import os
import re
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator, MutableMapping
from urllib.parse import quote, unquote

from ..common.schema import Access

SYSTEM_CA_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")
CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT")
LOGINS: dict[str, str] = {}  # USER:PASSWORD, by the URL that it was written in
_URL = re.compile(r"(?P<scheme>https?://)(?:(?P<login>[^/]*)@)?(?P<server>[^/]*)(?P<path>.*)", re.DOTALL)


def without_login(url: str) -> str:
    parts = _URL.fullmatch(url)
    if not parts or not parts["login"]:
        return url
    clean = parts["scheme"] + parts["server"] + parts["path"]
    LOGINS[clean] = parts["login"]
    return clean


def login_for(url: str) -> str | None:
    """Find a login: in the URL, in the nearest known URL on the same server, or in ~/.netrc."""
    parts = _URL.fullmatch(url)
    if not parts or parts["login"]:
        return parts["login"] if parts else None
    origin = f"{parts['scheme']}{parts['server']}/"
    if known := [other for other in LOGINS if f"{other}/".startswith(origin)]:
        return LOGINS[max(known, key=lambda other: (len(os.path.commonpath([other, url])), -len(other)))]
    with suppress(OSError, netrc.NetrcParseError):
        if entry := netrc.netrc().hosts.get(parts["server"].partition(":")[0]):
            return f"{quote(entry[0], safe='')}:{quote(entry[2] or '', safe='')}"
    return None


def with_login(url: str) -> str:
    parts, login = _URL.fullmatch(url), login_for(url)
    return f"{parts['scheme']}{login}@{parts['server']}{parts['path']}" if parts and login else url


def authorization(url: str) -> str | None:
    login = login_for(url)
    if not login:
        return None
    user, _, password = login.partition(":")
    return "Basic " + base64.b64encode(unquote(f"{user}:{password}").encode()).decode()


def trusted_certificates() -> str:
    candidates = filter(None, [os.environ.get("SSL_CERT_FILE"), *SYSTEM_CA_BUNDLES])
    return next((Path(path).read_text("ascii", "ignore") for path in candidates if os.path.isfile(path)), "")


@contextmanager
def using(settings: Access) -> Iterator[None]:
    """Put `logins`, `proxy`, `no_proxy`, `ca` and `git` into effect for this process and its children."""
    before = dict(os.environ)
    LOGINS.update(settings.get("logins") or {})
    for key, names in (("proxy", ("http_proxy", "https_proxy")), ("no_proxy", ("no_proxy",))):
        if settings.get(key):
            os.environ.update({spelling: str(settings.get(key)) for name in names for spelling in (name, name.upper())})
    for original, mirror in (settings.get("git") or {}).items():
        configure_git(f"url.{mirror}.insteadOf", original)
        if header := authorization(mirror):
            configure_git(f"http.{mirror}.extraHeader", f"Authorization: {header}")
    try:
        with _trusting(settings.get("ca")):
            yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def configure_git(key: str, value: str, variables: MutableMapping[str, str] = os.environ) -> None:
    """Configure git through variables, as `git -c` does for its children."""
    setting = "'" + f"{key}={value}".replace("'", "'\\''") + "'"
    variables["GIT_CONFIG_PARAMETERS"] = f"{variables.get('GIT_CONFIG_PARAMETERS', '')} {setting}".strip()


@contextmanager
def _trusting(certificates: str | None) -> Iterator[None]:
    if not certificates:
        yield
        return
    with tempfile.NamedTemporaryFile("w", prefix="gpufleet-", suffix=".pem") as file:
        file.write(f"{trusted_certificates()}\n{certificates}\n")
        file.flush()
        os.chmod(file.name, 0o644)  # apt downloads as another user
        os.environ.update(dict.fromkeys(CA_VARIABLES, file.name))
        yield
