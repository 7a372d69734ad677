"""Offer an environment to other people, through an Lmod module file and a Jupyter kernel."""

from __future__ import annotations

import json
import os
import stat
from pathlib import Path
from typing import Mapping

from ..common.errors import HostError
from ..common.files import ensure, read
from ..common.secret_variables import secrets_among
from ..common.text import build_name
from ..prefix import toolkits
from ..prefix.activation import SECRETS, activated
from ..prefix.store import Store, read_state
from .group_access import can_enter

_MARK = "Written by gpufleet"
_READ_SECRETS = """local secrets = loadfile({file})  -- nil for a user who may not read them
if secrets then for name, value in pairs(secrets()) do pushenv(name, value) end end"""


def modulefile_path(folder: str, name: str) -> Path:
    return Path(folder, "gpufleet", f"{name}.lua")


def kernel_path(folder: str, name: str) -> Path:
    return Path(folder, f"gpufleet-{name}", "kernel.json")


def modulefile(
    name: str, generation: Path, pins: Mapping[str, str], variables: Mapping[str, str], paths: list[str]
) -> str:
    """Return a module file that names the generation, so that a job keeps its files when the environment moves on."""
    secrets = secrets_among(variables)
    lines = [
        f"-- {_MARK}.",
        f"whatis({_lua(f'{name}: Python ' + pins['python'] + ', ' + build_name(pins))})",
        'family("gpufleet")',
        *(f'prepend_path("PATH", {_lua(path)})' for path in reversed([f"{generation}/bin", *paths])),
        *(
            f"pushenv({_lua(key)}, {_lua(value)})"
            for key, value in {"CONDA_PREFIX": str(generation), **variables}.items()
            if key not in secrets
        ),
    ]
    if secrets:
        lines.append(_READ_SECRETS.format(file=_lua(f"{generation / SECRETS}.lua")))
    return "\n".join(lines) + "\n"


def modulefile_of(store: Store, name: str, generation: Path) -> str:
    plan = read_state(generation)["plan"]
    variables, paths = toolkits.exports(store, None if plan.get("docker") else plan.get("toolkit"))
    return modulefile(name, generation, plan["pins"], {**variables, **plan["environment"]}, paths)


def place_secrets(generation: Path, check_mode: bool) -> bool:
    """Write the secrets that the generation's module file reads, for the owner alone. Return whether they changed."""
    secrets, path = secrets_among(read_state(generation)["plan"]["environment"]), generation / f"{SECRETS}.lua"
    pairs = "".join(f"[{_lua(name)}] = {_lua(value)},\n" for name, value in secrets.items())
    text = f"-- {_MARK}.\nreturn {{\n{pairs}}}\n"
    return bool(secrets) and ensure(path, text, check_mode, 0o600)


def kernel(name: str, link: Path) -> str:
    command = activated(link, "python", "-m", "ipykernel_launcher", "-f", "{connection_file}")
    spec = {"argv": list(map(str, command)), "display_name": f"{name} (gpufleet)", "language": "python"}
    return json.dumps({**spec, "metadata": {"gpufleet": _MARK}}, indent=1) + "\n"


def require_own(path: Path) -> None:
    """Refuse to replace someone else's file, be it empty, unreadable or a link."""
    if os.path.lexists(path) and _MARK not in read(path):
        raise HostError(f"{path} was not made by gpufleet, and is left alone; move it, or name another folder")


def place(path: Path, text: str, check_mode: bool, mode: int = 0o644) -> bool:
    """Write a file outside the prefix, unless someone else's is there. Return whether it changed."""
    require_own(path)
    umask = os.umask(0o022)  # the folders on the way are for everyone
    try:
        return ensure(path, text, check_mode, mode)
    finally:
        os.umask(umask)


def place_modulefile(path: Path, store: Store, name: str, generation: Path, check_mode: bool) -> bool:
    """Write the module file, and return whether it changed. Call it once the generation is shared.

    It holds the values of the environment's variables, so it is for those alone who can enter the generation.
    """
    way, gid = (generation.resolve(), *generation.resolve().parents), generation.stat().st_gid
    mode = 0o600
    if all(can_enter(folder, None) for folder in way):
        mode = 0o644
    elif all(can_enter(folder, gid) for folder in way):
        mode = 0o640
    written = place(path, modulefile_of(store, name, generation), check_mode, 0o600)
    if not written and _reaches(path.stat(), mode, gid):
        return False
    if not check_mode:
        if mode == 0o640:
            os.chown(path, -1, gid)
        path.chmod(mode)
    return True


def _reaches(file: os.stat_result, mode: int, gid: int) -> bool:
    """Tell whether a file can be read by at least those whom this mode and group would let."""
    if file.st_mode & stat.S_IROTH or mode == 0o600:
        return True
    return mode == 0o640 and file.st_gid == gid and bool(file.st_mode & stat.S_IRGRP)


def withdraw(path: Path, store: Store, check_mode: bool) -> bool:
    """Remove a file that was published from this prefix. Return whether there was one."""
    text = read(path)
    ours = _MARK in text and any(
        f"{root}/" in text for root in (_lua(str(store.root))[:-1], json.dumps(str(store.root))[:-1])
    )
    if ours and not check_mode:
        path.unlink()
    return ours


def _lua(text: str) -> str:
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03d}" for b in text.encode()) + '"'
