"""Find out whether a mirror of PyTorch's index can be used from here."""

from html.parser import HTMLParser
from http import HTTPStatus
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import urldefrag, urljoin

from ...module_utils.common.secret_variables import without_credentials
from ...module_utils.fetch.download import file_name, open_url

_FILES_TRIED = 3  # a mirror may list a file that it does not have yet


class _File(NamedTuple):
    url: str
    start: bytes  # tells it from the page that a proxy shows in its place


class _TorchPage(HTMLParser):
    """Collects a file for each wheel of torch: its metadata where that is served, since a wheel is large."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self.url = url
        self.files: list[_File] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        link = dict(attrs)
        url = urldefrag(urljoin(self.url, link.get("href") or "")).url
        name = file_name(url)
        if tag != "a" or not name.startswith("torch-") or not name.endswith(".whl"):
            return
        if link.get("data-core-metadata", "false") != "false":
            self.files.append(_File(f"{url}.metadata", b"Metadata-Version"))
        else:
            self.files.append(_File(url, b"PK"))


def index_answers(index: str, timeout: float = 10) -> bool:
    """Tell whether the index lists torch and serves a file that it links to. PyTorch has those on another server."""
    url = f"{index.rstrip('/')}/cpu/torch/"
    if url.startswith("file:"):
        url += "index.html"
    try:
        with open_url(url, timeout) as reply:
            # A relative link starts where a redirect led, and keeps the index's login on the index's own server.
            page = _TorchPage(url if reply.url == without_credentials(url) else reply.url)
            page.feed(reply.read().decode("utf-8", "replace"))
        return any(_is_served(file, timeout) for file in page.files[-_FILES_TRIED:])
    except (OSError, ValueError, HTTPException):
        return False


def _is_served(file: _File, timeout: float) -> bool:
    try:
        with open_url(file.url, timeout, {"Range": f"bytes=0-{len(file.start) - 1}"}) as reply:
            return bool(reply.read(len(file.start)) == file.start)
    except HTTPError as error:
        if error.code == HTTPStatus.NOT_FOUND:
            return False
        raise
