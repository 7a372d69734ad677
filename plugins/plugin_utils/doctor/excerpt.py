"""A few kilobytes of a log, cleared of what terminals and launchers add."""

import re
from functools import cached_property

# The escape character, as JSON, repr, rsyslog and less write it.
_ESCAPES = ("\\u001b", "\\u001B", "\\x1b", "\\033", "#033", "^[", "ESC", "\u241b")
_CONTROL = re.compile(r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\(B|\][^\x07\x1b\n]{0,300}(?:\x07|\x1b\\))")
_WRITTEN_BREAK = re.compile(r"\\[rn]")
_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_STAMP = rf"(?:(?:\w{{3}} )?\w{{3}} [ \d]?\d {_TIME}|(?:\w{{3}} )?\d{{4}}-\d\d-\d\d[T ]{_TIME}(?:Z|[+-][\d:]+| UTC)?)"
# These stand first on a line. Further in, the same shapes are the message's own words.
_LABELS = (
    r"\d{1,5}:(?= |$)",  # srun --label
    r"(?:[a-z][a-z-]{0,30}\d[\w.-]{0,40}|(?:\d{1,3}\.){3}\d{1,3}):(?= )",  # pdsh
    r"#\d+ \d+\.\d+(?= )|[\w.-]{1,60}[-_]\d+ +\|",  # docker build, docker compose
)
_PREFIXES = (
    r"\([^()\n]{0,80}pid=\d+[^()\n]{0,60}\)",  # Ray, vLLM
    r"\[(?:rank|default|trainer|worker)? ?\d+(?:[,|]\d+)?\](?:<std\w+>)?:",  # torchrun, mpirun
    rf"(?:{_STAMP}|\[ *\d+\.\d+\]) [\w.-]+ [\w./@()-]+(?:\[\d+\])?:",  # journald, syslog
    rf"\[?{_STAMP}(?: \d{{4}})?\]?(?: std(?:out|err) [FP])?",  # CI, Kubernetes, dmesg -T
    r"\[ *\d+\.\d+\]",  # dmesg
    r"(?:ERROR|WARNING|INFO) \d\d-\d\d [\d:]+ \[?[\w./]+:\d+\]",  # vLLM
    rf"[EWI]\d{{4}} {_TIME} +\d+ [\w./-]+:\d+\]",  # torch's logging, glog
    r"(?:[\w ./-]{1,40}: +)?\d{1,3}%\|[^|\n]{0,200}\|[^\[\n]{0,40}\[[^\]\n]{0,200}\]",  # tqdm
)
_PREFIX = re.compile(rf"^(?:[ \t]*+(?:{'|'.join(_LABELS)}))?(?:[ \t]*+(?:{'|'.join(_PREFIXES)}))*", re.M | re.ASCII)
_QUOTES = '"`\u2018\u2019\u201c\u201d'
_SIGNIFICANT = re.compile(rf"[!-)+-\[\]-~{_QUOTES}]+")  # printable ASCII, less Markdown's * and JSON's backslash
_INSIGNIFICANT = bytes(code for code in range(128) if not _SIGNIFICANT.match(chr(code)))
_CONTEXT = 160


def flatten(text: str) -> str:
    """Return the text with one kind of quote and no white space, so that it is the same wherever its lines were
    wrapped.
    """
    for quote in _QUOTES:
        text = text.replace(quote, "'")
    return text.encode("ascii", "ignore").translate(None, _INSIGNIFICANT).decode()


class Passage:
    """Phrases are matched against `flat`; positions in it lead back to `text`."""

    def __init__(self, data: bytes, keep_prefixes: bool = False) -> None:
        text = data.replace(b"\0", b"").replace(b"\r\n", b"\n").decode("utf-8-sig", "replace")
        for escape in _ESCAPES:
            text = text.replace(f"{escape}[", "\x1b[")
        text = _WRITTEN_BREAK.sub("\n", _CONTROL.sub("", text)).replace("\r", "\n").replace("#012", "\n")
        self.text = text if keep_prefixes else _PREFIX.sub("", text)
        self.flat = flatten(self.text)

    @cached_property
    def _places(self) -> list[int]:
        return [place for run in _SIGNIFICANT.finditer(self.text) for place in range(*run.span())]

    def original(self, start: int, end: int) -> str:
        return self.text[self._places[start] : self._places[end - 1] + 1]

    def around(self, start: int, end: int) -> tuple[str, str]:
        """Return what stands before and after a span on its lines."""
        return (
            self.text[: self._places[start]].rpartition("\n")[2],
            self.text[self._places[end - 1] + 1 :].partition("\n")[0],
        )

    def lines(self, start: int, end: int) -> list[str]:
        before, after = self.around(start, end)
        whole = before[-_CONTEXT:] + self.original(start, end) + after[: 2 * _CONTEXT]
        return [line.strip() for line in whole.split("\n") if line.strip()]
