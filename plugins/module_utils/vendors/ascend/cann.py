"""Run Huawei's CANN installers into a folder, and learn the variables that its set_env.sh sets."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Sequence

from ...common.errors import HostError
from ...common.files import read
from ...common.process import clean_environment, run_or_fail
from ...common.schema import InstalledToolkit

_HOMES = ("usr/local/Ascend/cann", "usr/local/Ascend/ascend-toolkit")
_INFO = "*-linux/ascend_toolkit_install.info"
_BARE_PATH = "/usr/bin:/bin"
_SHELLS_OWN = ("_", "PWD", "OLDPWD", "SHLVL", "PATH")


def find(root: Path) -> InstalledToolkit | None:
    """Find the CANN that an admin has installed for the whole host."""
    for name in _HOMES:
        home = root / name
        for info in (*home.glob(_INFO), *home.glob(f"latest/{_INFO}")):
            version = re.search(r"^version=([\w.-]+)", read(info), re.MULTILINE)
            if version and (home / "set_env.sh").is_file():
                return {"path": str(home), "version": version[1]}
    return None


def install(folder: Path, installers: Sequence[Path]) -> Path:
    """Run the installers, and return the folder of set_env.sh.

    `--quiet` accepts Huawei's licence; the user chose to by naming the files.
    """
    outer = clean_environment()
    environment = {**outer, "PATH": f"{folder}/tools/bin:{outer.get('PATH', _BARE_PATH)}"}
    for installer in installers:
        command: list[str | Path] = ["bash", installer, "--quiet", "--install", f"--install-path={folder}/Ascend"]
        run_or_fail(f"run {installer.name}", command, environment, folder)
    for name in ("cann", "ascend-toolkit"):
        if (folder / "Ascend" / name / "set_env.sh").is_file():
            return folder / "Ascend" / name
    raise HostError("the installers left no set_env.sh; check that one of them is CANN's toolkit")


def exports(home: Path) -> tuple[dict[str, str], list[str]]:
    """Return CANN's variables, and its folders for PATH.

    The script is for bash alone and cannot be undone, so it is run once.
    """
    script = '. "$0" >/dev/null 2>&1; env -0'
    listing = run_or_fail(f"read {home}/set_env.sh", ["bash", "-c", script, home / "set_env.sh"], {"PATH": _BARE_PATH})
    found = dict(item.split("=", 1) for item in listing.split("\0") if "=" in item)
    if "ASCEND_HOME_PATH" not in found:
        raise HostError(f"{home}/set_env.sh does not set ASCEND_HOME_PATH; install CANN again")
    paths = [path for path in found["PATH"].split(":") if path and path not in _BARE_PATH.split(":")]
    # An empty item would put the working folder on a search path.
    return {
        name: ":".join(filter(None, value.split(":"))) for name, value in found.items() if name not in _SHELLS_OWN
    }, paths
