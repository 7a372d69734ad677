"""The controller's cache of compiled wheels, and what makes a wheel fit."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict
from urllib.parse import unquote

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from ...module_utils.common.files import read, write
from ...module_utils.common.locking import file_lock
from ...module_utils.common.process import run
from ...module_utils.common.schema import StackPlan
from ...module_utils.common.secret_variables import redact
from ...module_utils.fetch.download import sha256_of
from ..catalogue.records import Catalogue
from ..common.errors import InputError, LockError
from .cache import Cache

_ZIP_START = b"PK\x03\x04"


class Target(TypedDict):
    torch: str
    variant: str
    python: str
    arch_list: str
    machine: str
    glibc: str
    cxx11_abi: bool


def target(stack: StackPlan, catalogue: Catalogue) -> Target:
    """Sum up what a compiled extension depends on in an environment."""
    pins, request = stack["pins"], stack["install"]["lock_request"]
    key = (pins["torch"], pins["variant"], request["machine"])
    build = next(build for build in catalogue.builds if (build.version, build.variant, build.machine) == key)
    if "arch_list" not in pins:
        raise InputError("the plan has no GPU to compile for; state one in gpufleet_gpus")
    return {
        "torch": pins["torch"],
        "variant": pins["variant"],
        "python": pins["python"],
        "arch_list": pins["arch_list"],
        "machine": request["machine"],
        "glibc": request["glibc"],
        "cxx11_abi": build.cxx11_abi,
    }


def name_fits(location: str, wanted: Target) -> bool:
    """Tell whether a prebuilt wheel's name rules nothing out. The host checks its code before it installs one."""
    name = unquote(location.rpartition("/")[2])
    try:
        _, version, _, tags = parse_wheel_filename(name)
    except InvalidWheelFilename:
        raise InputError(f"{name!r} is not the name of a wheel; keep the name that it was published under") from None
    local = version.local or ""
    torch, cuda, abi = (
        re.findall(pattern, local) for pattern in (r"torch(\d+\.\d+)", r"cu(\d+)", r"cxx11abi(true|false)")
    )
    python = "cp" + wanted["python"].replace(".", "")
    return (
        any(tag.interpreter == python and tag.platform.endswith(wanted["machine"]) for tag in tags)
        and all(f"{wanted['torch']}.".startswith(f"{series}.") for series in torch)
        and all(wanted["variant"].startswith(f"cu{digits}") for digits in cuda)
        and all((word == "true") == wanted["cxx11_abi"] for word in abi)
    )


def resolve_commit(url: str, name: str) -> str:
    if re.fullmatch(r"[0-9a-f]{40}", name):
        return name
    result = run(["git", "ls-remote", "--", url, name, f"{name}^{{}}"], env={**os.environ, "GIT_TERMINAL_PROMPT": "0"})
    commits = re.findall(
        rf"^([0-9a-f]{{40}})\t(?:refs/(?:heads|tags)/)?{re.escape(name)}(?:\^\{{\}})?$", result.output, re.MULTILINE
    )
    if not commits:
        cause = result.tail(2) if result.code else "it has no such tag or branch"
        raise LockError(redact(f"cannot find {name} in {url}: {cause}; name a tag, a branch or a full 40-digit commit"))
    return str(commits[-1])  # an annotated tag's commit is listed after the tag


def folder_in(cache: Cache, named: str | None) -> Path:
    """Return the folder of compiled wheels: the one that the user has named, unless a bundle is being installed."""
    return Path(named) if named and not cache.offline else cache.root / "wheels"


@contextmanager
def entry(cache: Path, key: str) -> Iterator[Path]:
    """Yield the folder of one wheel, held so that of many like hosts one compiles and the rest wait."""
    folder = cache / key
    with file_lock(folder / ".lock"):
        yield folder


def cached(folder: Path) -> tuple[Path, str] | None:
    """Return the wheel and its hash, if it is whole."""
    sha256 = read(folder / "sha256")
    return next(((wheel, sha256) for wheel in folder.glob("*.whl") if sha256_of(wheel) == sha256), None)


def keep(wheel: Path, sha256: str) -> None:
    if sha256_of(wheel) != sha256:
        # Without sftp a file is fetched through the login shell, behind whatever its start-up file prints.
        _, start, rest = wheel.read_bytes().partition(_ZIP_START)
        wheel.write_bytes(start + rest)
    if sha256_of(wheel) != sha256:
        raise LockError(f"{wheel} was damaged on its way from the host; run again")
    write(wheel.with_name("sha256"), sha256 + "\n")
