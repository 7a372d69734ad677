"""An environment's bytecode: borrow what others have compiled from the very same files, or drop what is suspect."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from ..prefix.store import Store, site_packages


def borrow(store: Store, generation: Path, python: str) -> None:
    """Link the bytecode that other environments have compiled.

    Compiling is most of a first `import torch`. Python still checks each file against its source.
    """
    ours = site_packages(generation, python)
    for name in store.names():
        theirs = site_packages(store.link(name), python)
        for folder, folders, files in os.walk(theirs):
            own = f"{ours}{folder[len(str(theirs)) :]}"
            if folder.endswith("/__pycache__"):
                for file in files:
                    _link(os.path.dirname(folder), os.path.dirname(own), file)
            elif folder != str(theirs) and ("__pycache__" not in folders or os.path.isdir(f"{own}/__pycache__")):
                # Never imported, and so nor is what lies below; or borrowed already.
                folders.clear()


def drop(generation: Path) -> None:
    """Delete the generation's bytecode.

    On a full disk, Python before 3.12.8 leaves a cut-off file that it then fails to import for good.
    """
    for path in generation.glob("lib/python*/**/__pycache__/*.pyc"):
        with suppress(OSError):
            path.unlink()


def _link(theirs: str, ours: str, file: str) -> None:
    source = file.partition(".")[0] + ".py"
    with suppress(OSError):
        if os.path.samefile(f"{theirs}/{source}", f"{ours}/{source}"):
            with suppress(FileExistsError):
                os.mkdir(f"{ours}/__pycache__")
            os.link(f"{theirs}/__pycache__/{file}", f"{ours}/__pycache__/{file}")
