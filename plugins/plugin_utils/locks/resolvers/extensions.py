"""Fix the sources of the user's extensions, and read from them what they require."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path

from packaging.requirements import Requirement

from ....module_utils.common.process import Result, run
from ....module_utils.common.schema import LockRequest, OwnExtension
from ....module_utils.common.secret_variables import redact
from ....module_utils.fetch.download import open_url
from ...common.errors import LockError
from ...inputs import own_extensions
from . import pypi

Source = dict[str, str]


def resolve(request: LockRequest, index: str | None) -> tuple[dict[str, Source], list[str]]:
    """Return each extension's source as the wheel builder takes it, and the packages that they need."""
    sources, requirements = {}, []
    for extension in request["extensions"]:
        with tempfile.TemporaryDirectory(prefix="gpufleet-source-") as folder:
            sources[extension["name"]], fetched = _fetch(extension, request, index, Path(folder))
            with own_extensions.unpacked(fetched) as tree:
                requirements += own_extensions.requirements_of(extension, tree)
    return sources, [item for item in requirements if Requirement(item).name not in request["compiled"]]


def _fetch(extension: OwnExtension, request: LockRequest, index: str | None, folder: Path) -> tuple[Source, Path]:
    source, archive = extension["source"], folder / f"{extension['name']}.tar"
    if "git" in source:
        return {"git": source["git"], "commit": check_out(source["git"], source["commit"], folder)}, folder
    if "url" in source:
        return {"location": source["url"], "sha256": download(source["url"], source.get("sha256"), archive)}, archive
    version, url, listed = pypi.find_sdist(source["package"], request, index)
    fixed = {"package": Requirement(source["package"]).name, "version": version}
    return {**fixed, "sha256": download(url, listed, archive)}, archive


def download(url: str, expected: str | None, archive: Path) -> str:
    """Download a file, and return its SHA-256."""
    try:
        with open_url(url, 120) as reply, archive.open("wb") as file:
            shutil.copyfileobj(reply, file)
    except (OSError, ValueError, HTTPException) as error:
        raise LockError(redact(f"cannot download {url}: {error}; check the address and the network")) from None
    with archive.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if expected not in (None, found):
        raise LockError(redact(f"{url} has the SHA-256 {found}, not {expected}; check both"))
    return found


def _cause(result: Result) -> str:
    """Return git's first complaint. The lines after it are the same for every cause."""
    return next((line for line in result.output.splitlines() if line.startswith("fatal:")), result.tail(1)).rstrip(".")


def check_out(url: str, name: str, folder: Path) -> str:
    """Check out a tag, a branch or a commit, which may be short. Return the full commit."""

    def git(*arguments: str) -> str | None:
        result = run(["git", *arguments], env={**os.environ, "GIT_TERMINAL_PROMPT": "0"}, cwd=folder)
        if result.code != 0 and arguments[0] in ("clone", "checkout"):
            raise LockError(redact(f"cannot fetch {url}: {_cause(result)}"))
        return result.tail(1) if result.code == 0 else None

    def first_commit(names: Sequence[str]) -> str | None:
        return next(
            filter(None, (git("rev-parse", "--verify", "--quiet", f"{each}^{{commit}}") for each in names)), None
        )

    git("clone", "--quiet", "--no-checkout", "--", url, ".")
    commit = first_commit([name, f"origin/{name}"])
    if not commit and git("fetch", "--quiet", "origin", name) is not None:  # a pull request's is on no branch
        commit = first_commit(["FETCH_HEAD"])
    if not commit:
        raise LockError(redact(f"{url} has no tag, branch or commit {name}; check `commit`"))
    git("checkout", "--quiet", "--detach", commit)
    return commit
