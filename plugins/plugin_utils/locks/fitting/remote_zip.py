"""A file on a web server that answers range requests, as `zipfile` reads one."""

import io
from http import HTTPStatus
from http.client import HTTPResponse
from typing import TYPE_CHECKING

from ....module_utils.fetch.download import open_url

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_TIMEOUT = 120
_TAIL = 1 << 16  # holds the list of contents of most wheels


class NoRangesError(Exception):
    """The server sends only whole files."""


class RemoteFile(io.RawIOBase):
    """A request stays open for as long as reading goes on from where it stopped."""

    def __init__(self, url: str) -> None:
        self._url, self._position = url, 0
        self._reply: HTTPResponse | None = None
        with self._open(f"-{_TAIL}") as reply:
            self.size = int(reply.headers["Content-Range"].rpartition("/")[2])
            self._tail = reply.read()

    def _open(self, span: str) -> HTTPResponse:
        reply: HTTPResponse = open_url(self._url, _TIMEOUT, {"Range": f"bytes={span}"})
        if reply.getcode() != HTTPStatus.PARTIAL_CONTENT:
            reply.close()
            raise NoRangesError
        return reply

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = max(0, offset + (0, self._position, self.size)[whence])
        if position != self._position:
            self._hang_up()
        self._position = position
        return position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view, start_of_tail = memoryview(buffer), self.size - len(self._tail)
        if self._position >= start_of_tail:
            data = self._tail[self._position - start_of_tail :][: len(view)]
        else:
            self._reply = self._reply or self._open(f"{self._position}-{start_of_tail - 1}")
            data = self._reply.read(len(view))
        view[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _hang_up(self) -> None:
        if self._reply:
            self._reply.close()
        self._reply = None

    def close(self) -> None:
        self._hang_up()
        super().close()
