"""Read what apt, dnf, yum and DKMS print."""

from __future__ import annotations

import re
from pathlib import Path

from ..common.files import read
from .guard import Preview

_RPM_ARCHITECTURE = r"(?:x86_64\w*|aarch64|noarch|i686)"
# A row of the table goes on in the next line when a name is too long for its column.
_RPM_ROW = re.compile(rf"^ (\S+)\s+{_RPM_ARCHITECTURE}\s+(?:\d+:)?(\S+)", re.MULTILINE)
_RPM_REPLACED = re.compile(rf"^\s+replacing\s+(\S+)\.{_RPM_ARCHITECTURE}\s", re.MULTILINE)
_RPM_HEADING = re.compile(r"^(?=Installing|Upgrading|Updating|Reinstalling|Downgrading|Removing|Skipp)", re.MULTILINE)
_ERROR_LINE = re.compile(r"^(?:Error!|E: |Error: |dpkg: error|Consult ).*", re.MULTILINE)
_BUILD_LOG = re.compile(r"/var/lib/dkms/\S+/make\.log")


def apt_preview(output: str) -> Preview:
    """Read the output of `apt-get --simulate`. A foreign architecture is dropped from a name."""
    added = re.findall(r"^Inst ([^\s:]+)\S* (?:\[\S+\] )?\((\S+)", output, re.MULTILINE)
    removed = re.findall(r"^(?:Remv|Purg) ([^\s:]+)", output, re.MULTILINE)
    return Preview(dict(added), list(dict.fromkeys(removed)))


def rpm_preview(output: str) -> Preview | None:
    """Read the table that dnf and yum print before they ask. Return None if there is no table."""
    table, summary, _ = output.partition("\nTransaction Summary")
    if not summary:
        return None
    added: dict[str, str] = {}
    removed: list[str] = []
    for section in _RPM_HEADING.split(table):
        rows = _RPM_ROW.findall(section)
        if section.startswith("Removing"):
            removed += [name for name, _ in rows]
        elif not section.startswith("Skipp"):
            added.update(rows)
    removed += [name for name in _RPM_REPLACED.findall(table) if name not in added]
    return Preview(added, list(dict.fromkeys(removed)))


def cause_of_failure(output: str, root: Path) -> str:
    """Pick the lines that say why an install failed. A service's chatter often follows them."""
    lines = list(dict.fromkeys(line.strip() for line in _ERROR_LINE.findall(output)))[:10]
    for log in list(dict.fromkeys(_BUILD_LOG.findall(output)))[:1]:
        errors = re.findall(r"^.*\b(?:error|ERROR)\b:.*", read(root / log.lstrip("/")), re.MULTILINE)
        lines += [f"{log}: {error.strip()}" for error in errors[:3]]
    last = [line for line in output.strip().splitlines()[-10:] if line.strip() not in lines]
    return "\n".join([*lines, *last])
