"""Find the cause of a failed compile in its log."""

from __future__ import annotations

import re

_LINES = 8
_COMPILER_ERROR = re.compile(
    r"^.*(?::\s*(?:fatal |catastrophic )?error\b|\b(?:nvcc|ptxas|nvlink) +(?:fatal|error)\b|undefined reference to"
    r"|CMake Error).*$",
    re.MULTILINE,
)
# These follow a compiler's error, and say nothing of their own.
_CONSEQUENCE = re.compile(r"Error compiling objects|^error: command |ld returned \d exit status")
_OUT_OF_MEMORY = re.compile(r"^.*(?:\bKilled\b|code=137|out of memory|virtual memory exhausted).*$", re.MULTILINE)
_FAILED_OBJECT = re.compile(r"^FAILED: (?:\[code=\d+\] )?\S*?([^/\s]+)\s*$", re.MULTILINE)


def explain(log: str, jobs: int) -> tuple[str, list[str]]:
    """Return the way out, if the log shows one, and the lines that tell the cause."""
    errors = [line for line in _COMPILER_ERROR.findall(log) if not _CONSEQUENCE.search(line)]
    killed = _OUT_OF_MEMORY.findall(log)
    objects = [f"FAILED: {name}" for name in _FAILED_OBJECT.findall(log)]
    causes = list(dict.fromkeys([*errors, *killed]))[:_LINES] or log.strip().splitlines()[-_LINES:]
    lines = [line[-400:] for line in (*objects[:1], *causes)]
    if "No space left on device" in log:
        return "the disk is full, so make room", lines
    if killed and jobs > 1:
        return f"{jobs} jobs ran out of memory, so use fewer or add swap", lines
    if killed:
        return "one compiler alone ran out of memory, so add swap or compile on a like host that has more", lines
    return "", lines
