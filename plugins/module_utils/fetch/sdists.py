"""Find a source release on a package index with uv, and without running its setup.py."""

from __future__ import annotations

import json
import re
import tempfile
from pathlib import Path
from typing import Mapping, Sequence

from ..common.errors import HostError
from ..common.files import read, write
from ..common.isolation import isolated_environment
from ..common.process import run
from ..common.secret_variables import redact
from . import download
from .credentials import with_login

# uv's arguments in a folder that has the `search_files`. It writes the release's address to pylock.toml.
FIND = (
    *("pip", "compile", "wanted.txt", "--config-file=unbuilt.toml", "--output-file=pylock.toml"),
    *("--quiet", "--no-deps", "--no-binary=:all:", "--no-cache"),
)


def unbuilt_settings(names: Sequence[str]) -> str:
    """Return uv's settings that give these packages metadata, so that it builds none to learn that."""
    return "".join(f"[[dependency-metadata]]\nname = {json.dumps(name)}\n" for name in names)


def search_files(source: Mapping[str, str]) -> dict[str, str]:
    wanted = f"{source['package']}=={source['version']}\n"
    return {"wanted.txt": wanted, "unbuilt.toml": unbuilt_settings([source["package"]])}


def fetch(source: Mapping[str, str], generation: Path, indexes: Sequence[str], downloads: Path) -> Path:
    """Return a release, given its `package`, `version` and `sha256`, from the cache or the first index that has it."""
    if cached := download.find(source["sha256"], downloads):
        return cached
    command: list[str | Path] = [generation / "bin/uv", *FIND, f"--python={generation}/bin/python"]
    cause = ""
    for index in indexes:
        environment = {"UV_SYSTEM_CERTS": "1", **isolated_environment()}
        if index:
            environment["UV_DEFAULT_INDEX"] = with_login(index)
        with tempfile.TemporaryDirectory() as folder:
            for name, text in search_files(source).items():
                write(Path(folder, name), text)
            cause = run(command, env=environment, cwd=folder).tail(3)
            if found := re.search(r'(?m)^sdist = .*\b(url|path) = "([^"]+)"', read(Path(folder, "pylock.toml"))):
                url = found[2] if found[1] == "url" else Path(folder, found[2]).resolve().as_uri()
                return download.fetch(url, source["sha256"], downloads)
    raise HostError(redact(f"cannot find the source of {source['package']} {source['version']}; uv says:\n{cause}"))
