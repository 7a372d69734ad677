"""Read the names of CANN's installers."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from ....module_utils.common.schema import UserFile
from ...common.errors import InputError

_INSTALLER = re.compile(r"Ascend-cann-(?P<part>.+?)_(?P<version>\d+\.\d+\.[\w.-]+?)_linux(?:-(?P<machine>\w+))?\.run")


def read_installers(files: Sequence[UserFile], machine: str) -> tuple[str, list[UserFile]]:
    """Return the CANN version that the files hold, and the files in the order to run them: the toolkit first."""
    named: list[tuple[str, str, UserFile]] = []
    for file in files:
        name = unquote(str(file.get("location", "")).rpartition("/")[2])
        if not (found := _INSTALLER.fullmatch(name)):
            raise InputError(
                f"{name!r} is not named like a CANN installer (Ascend-cann-toolkit_8.5.0_linux-{machine}.run); "
                "keep the name that Huawei gave it"
            )
        if found["machine"] not in (None, machine):
            raise InputError(f"{name} is not for this host's CPU architecture; use the one for {machine}")
        named.append((found["part"], found["version"], {"location": file["location"], "sha256": file.get("sha256")}))
    versions = sorted({version for _, version, _ in named})
    if len(versions) != 1 or "toolkit" not in (part for part, _, _ in named):
        raise InputError("ascend_cann_installers needs the toolkit and its kernels, all of one CANN version")
    return versions[0], [file for _, _, file in sorted(named, key=lambda row: row[0] != "toolkit")]
