"""Apply a unified diff strictly: whole or not at all, and never to text that it was not written for.

Hosts need not have `patch`, and its fuzz and offsets would let a hunk land in the wrong place.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator, NamedTuple

from .errors import HostError
from .files import write

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@")


class Hunk(NamedTuple):
    path: str
    line: int
    before: str
    after: str


def apply(patch: str, root: Path, optional: bool = False) -> None:
    """Patch the files below `root`. A hunk may have moved, but must fit in exactly one place.

    A tree that already has the whole patch is left alone. So is one with none of the code that an
    `optional` patch mends.
    """
    hunks = list(_hunks(patch))
    if not hunks:
        raise HostError("the patch holds no hunk; give a unified diff, as `git diff` writes it")
    texts = {hunk.path: _text(root / hunk.path) for hunk in hunks}
    if all(_places(texts[hunk.path], hunk.after) == 1 and hunk.after not in hunk.before for hunk in hunks):
        return
    if optional and not any(_places(texts[hunk.path], hunk.before) for hunk in hunks):
        return
    for hunk in hunks:
        text = texts[hunk.path]
        places = _places(text, hunk.before) if hunk.before else int(not text)
        if places != 1:
            found = "is not there" if places == 0 else f"is there {places} times"
            raise HostError(
                f"the patch does not fit {hunk.path}: the code that it expects at line {hunk.line} {found}. "
                "Nothing was patched. Use a commit nearer to the release, your own diff as `patch`, or `patch: none`"
            )
        texts[hunk.path] = ("\n" + text).replace("\n" + hunk.before, "\n" + hunk.after, 1)[1:]
    for name, text in texts.items():
        path = root / name
        write(path, text, path.stat().st_mode & 0o777 if path.exists() else 0o644)


def _places(text: str, lines: str) -> int:
    return len(re.findall(f"(?m)^(?={re.escape(lines)})", text))


def _text(path: Path) -> str:
    return path.read_bytes().decode("utf-8") if path.exists() else ""


def _hunks(patch: str) -> Iterator[Hunk]:
    lines = iter(patch.replace("\r\n", "\n").split("\n"))
    path = ""
    for line in lines:
        if line.startswith("+++ "):
            name = line[4:].split("\t")[0]
            path = name.partition("/")[2]
            if name.startswith("/") or not path or path.startswith("/") or ".." in Path(path).parts:
                raise HostError(f"the patch names {name!r}; it may only add or change files below the package (b/PATH)")
        elif path and (header := _HUNK.match(line)):
            before: list[str] = []
            after: list[str] = []
            while len(before) < int(header[2] or 1) or len(after) < int(header[3] or 1):
                body = next(lines, "?") or " "
                if body[0] not in " +-":
                    raise HostError(f"the patch is cut short in its hunk for {path}, line {header[1]}; make it again")
                if body[0] != "+":
                    before.append(body[1:] + "\n")
                if body[0] != "-":
                    after.append(body[1:] + "\n")
            yield Hunk(path, int(header[1]), "".join(before), "".join(after))
