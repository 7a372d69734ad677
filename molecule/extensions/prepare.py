"""The user's own extensions: a folder, and a subfolder of a repository."""

import shutil
from pathlib import Path

from lab import SHARED, commit

if __name__ == "__main__":
    for name in ("gated", "repository"):
        shutil.copytree(Path(__file__).with_name(name), SHARED / name)
    commit(SHARED / "repository", "v1")
