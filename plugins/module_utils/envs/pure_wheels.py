"""Build the wheel of a package in pure Python, with build tools of its own. The controller and hosts both do."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping

from ..common.errors import HostError
from ..common.files import write
from ..common.process import run
from ..common.secret_variables import redact

# Many an old setup.py imports pkg_resources, or has settings that later releases refuse.
OLD_TOOLS = "setuptools<70"
# A copy has no history from which to work out its version.
WITHOUT_HISTORY = {"SETUPTOOLS_SCM_PRETEND_VERSION": "0"}


def key_of(sha256: str) -> str:
    """Name the delivered wheel of the source release with this hash."""
    return f"wheel-{sha256}"


def build(uv: str | Path, python: str | Path, source: Path, folder: Path, environment: Mapping[str, str]) -> Path:
    """Build a source release or a source tree into an empty folder, and return the wheel."""
    command = [uv, "build", "--wheel", f"--python={python}", f"--out-dir={folder}", "--build-constraints=tools.txt"]
    for tools in ("", OLD_TOOLS):
        write(folder / "tools.txt", f"{tools}\n")
        result = run([*command, source], env=environment, cwd=folder)
        if result.code == 0:
            return next(folder.glob("*.whl"))
    raise HostError(redact(f"cannot build {source.name}:\n{result.tail(12)}"))
