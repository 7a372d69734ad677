"""Pack an extension's or a project's folder on the controller, so that the same files always give the same archive."""

import os
import re
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...module_utils.common.process import run
from ...module_utils.fetch.download import sha256_of
from ..common.errors import InputError

# Hidden files, and what building or editing in place leaves behind.
_LEFT_OUT = re.compile(r"\..*|__pycache__|.*\.egg-info|.*\.(o|pyc)|.*\.cpython-[\w-]+\.so|.*~")
_LEFT_OUT_BESIDE_A_PROJECT = ("build", "dist")
_MODIFIED = 1_600_000_000  # any fixed time after 1980, before which a wheel can hold none
_SIZE_LIMIT = 1 << 30


@contextmanager
def packed(path: Path) -> Iterator[Path]:
    """Yield a tar archive of a folder. An archive is yielded as it is."""
    if not path.is_dir():
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="gpufleet-source-") as folder:
        with tarfile.open(archive := Path(folder, "source.tar"), "w", format=tarfile.GNU_FORMAT) as members:
            for file in _files(path):
                member = tarfile.TarInfo(f"source/{file.relative_to(path)}")
                about = file.stat()
                member.size, member.mtime = about.st_size, _MODIFIED
                member.mode = 0o755 if about.st_mode & 0o100 else 0o644
                if members.offset + member.size > _SIZE_LIMIT:
                    raise InputError(f"{path} holds over 1 GiB; move its data away, or list that in .gitignore")
                with file.open("rb") as content:
                    members.addfile(member, content)
        yield archive


def sha256(path: Path) -> str:
    with packed(path) as archive:
        return sha256_of(archive)


def _files(top: Path) -> Iterator[Path]:
    """Yield the source's files in order. Links are followed, unless they lead back up."""
    ignored = ignored_by_git(top)
    for folder, subfolders, names in os.walk(top, followlinks=True):
        here, is_project = Path(folder), bool({"setup.py", "pyproject.toml"}.intersection(names))
        subfolders[:] = [
            name
            for name in sorted(subfolders)
            if not _LEFT_OUT.fullmatch(name)
            and here / name not in ignored
            and not (is_project and name in _LEFT_OUT_BESIDE_A_PROJECT)
            and not (here / name / "pyvenv.cfg").exists()
            and not here.resolve().is_relative_to((here / name).resolve())
        ]
        kept = (here / name for name in sorted(names) if not _LEFT_OUT.fullmatch(name))
        yield from (file for file in kept if file.is_file() and file not in ignored)


def ignored_by_git(top: Path) -> set[Path]:
    """Find what a repository's own .gitignore files leave out: its data, results and environments."""
    if not (top / ".git").exists():
        return set()
    listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-per-directory=.gitignore", "--directory"]
    result = run(["git", "-c", "core.fsmonitor=false", *listing], cwd=top)
    return {top / name for name in result.output.split("\0") if name} if result.code == 0 else set()
