"""The files that make an environment carry its variables, however it is entered."""

from __future__ import annotations

from pathlib import Path
from shlex import quote
from typing import Mapping, Sequence

from ..common.files import write
from ..common.secret_variables import secrets_among
from . import other_shells
from .other_shells import CSH, FISH, HEADER, Shell
from .store import LOCK_COPY, NCCL_SETTINGS, site_packages

SECRETS = "etc/gpufleet/secrets"  # with a suffix for each language that reads it
_SH = Shell(
    "sh",
    quote,
    export="export {name}={value}\n",
    save='if [ -n "${{{name}+x}}" ]; then {kept}="${name}"; else unset {kept}; fi\n',
    restore='if [ -n "${{{kept}+x}}" ]; then export {name}="${kept}"; else unset {name}; fi; unset {kept}\n',
    source_if_readable="if [ -r {file} ]; then . {file}; fi\n",
)
_FIRST = """# Written by gpufleet. It runs before the environment's other .pth files.
import os
import site
import sys


def _leave_out_user_site():
    # Python has read PYTHONNOUSERSITE, and has added ~/.local with all that its .pth files name, before this runs.
    site.ENABLE_USER_SITE = False
    user, own = os.path.abspath(site.getusersitepackages()), os.path.dirname(__file__)
    asked_for = map(os.path.abspath, os.environ.get("PYTHONPATH", "").split(":"))
    if user in asked_for or user not in sys.path or own not in sys.path:
        return
    added = slice(sys.path.index(user), sys.path.index(own))
    folders = tuple(folder + "/" for folder in sys.path[added])
    del sys.path[added]
    loaded = set()
    for name, module in list(sys.modules.items()):
        about = getattr(module, "__dict__", {{}})
        places = [about.get("__file__")] + (about["__path__"] if isinstance(about.get("__path__"), list) else [])
        if any(str(place).startswith(folders) for place in places):
            loaded.add(name)
            del sys.modules[name]
    for hooks in (sys.meta_path, sys.path_hooks):  # as `pip install --user -e` leaves them
        hooks[:] = [hook for hook in hooks if getattr(hook, "__module__", None) not in loaded]


if site.ENABLE_USER_SITE is not False and os.environ.get("PYTHONNOUSERSITE", {no_user_site!a}) not in ("", "0"):
    _leave_out_user_site()
if os.access({secrets!a}, os.R_OK):
    with open({secrets!a}) as _file:
        exec(_file.read())
"""
_START_UP = """# Written by gpufleet. Variables that you set, in the environment or in NCCL's own files, stay.
import ctypes
import fcntl
import os
import sys


def _stay(generation, started):
    # A job that was started through the environment's link keeps this generation when the link moves on.
    def moved(path):
        return generation + path[len(started) :] if (path + "/").startswith(started + "/") else path

    for name in ("executable", "_base_executable", "prefix", "exec_prefix", "base_prefix", "base_exec_prefix"):
        setattr(sys, name, moved(getattr(sys, name, sys.executable)))
    for paths in (sys.path, *(vars(module).get("__path__") for module in list(sys.modules.values()) if module)):
        if isinstance(paths, list):
            paths[:] = map(moved, paths)
    if "PATH" in os.environ:
        os.environ["PATH"] = ":".join(map(moved, os.environ["PATH"].split(":")))


if sys.prefix != {root!a} and os.path.realpath(sys.prefix) == os.path.realpath({root!a}):
    _stay({root!a}, sys.prefix)
try:  # while it runs, `gpufleet gc` leaves the generation alone
    fcntl.flock(os.open({in_use!a}, os.O_RDONLY), fcntl.LOCK_SH | fcntl.LOCK_NB)
except OSError:
    pass

# torch would load the system's libstdc++, which is often too old for what conda-forge's compilers build.
if os.path.exists({libstdcxx!a}):
    ctypes.CDLL({libstdcxx!a})


def _settings(path):
    try:
        with open(os.path.expanduser(path), encoding="utf-8", errors="replace") as file:
            return dict(line.strip().split("=", 1) for line in file if "=" in line and line[0] != "#")
    except OSError:
        return {{}}


_yours = [*_settings("/etc/nccl.conf"), *_settings(os.environ.get("NCCL_CONF_FILE", "~/.nccl.conf"))]
_own = {nccl!a}[:-5] + "@" + os.uname()[1] + ".conf"  # where hosts share the prefix
_tuned = _settings(_own if os.path.exists(_own) else {nccl!a})
_tuned = {{name: value for name, value in _tuned.items() if not (name in _yours and "NCCL" in name[:4])}}
for _name, _value in {{**_tuned, **{variables!a}}}.items():
    os.environ.setdefault(_name, _value)
"""
_ACTIVATE = """{header}# Source this file from sh, bash or zsh. `deactivate` undoes it.
if [ -n "${{_GPUFLEET_ACTIVE-}}" ]; then deactivate; fi
_GPUFLEET_ACTIVE=1
{save}export CONDA_PREFIX={root}
export PATH={path}:"$PATH"
for _gpufleet_hook in {root}/etc/conda/activate.d/*.sh; do . "$_gpufleet_hook"; done

deactivate() {{
for _gpufleet_hook in {root}/etc/conda/deactivate.d/*.sh; do . "$_gpufleet_hook"; done
{restore}unset _GPUFLEET_ACTIVE _gpufleet_hook
unset -f deactivate
hash -r 2>/dev/null || true
}}
hash -r 2>/dev/null || true
"""


def write_activation(
    generation: Path, python: str | None, variables: Mapping[str, str], paths: Sequence[str] = ()
) -> None:
    """Write a new generation's files. Secrets go apart, so that those who may not read them can still use it."""
    secrets = secrets_among(variables)
    public = {name: value for name, value in variables.items() if name not in secrets}
    files = {**activation_files(generation, python, public, paths), **other_shells.files(generation, public, paths)}
    if python:
        site = site_packages(Path(), python)
        files[site / "00_gpufleet_start.pth"] = f"{HEADER}import gpufleet_start\n"
        files[site / "gpufleet_start.py"] = _FIRST.format(
            no_user_site=variables.get("PYTHONNOUSERSITE", ""), secrets=f"{generation / SECRETS}.py"
        )
    for name, text in files.items():
        write(generation / name, text)
    if secrets:
        _write_secrets(generation, secrets)


def _write_secrets(generation: Path, secrets: Mapping[str, str]) -> None:
    defaults = "".join(f"os.environ.setdefault({name!a}, {value!a})\n" for name, value in secrets.items())
    write(generation / f"{SECRETS}.py", f"{HEADER}import os\n{defaults}", 0o600)
    for shell in (_SH, FISH, CSH):
        private, hook = generation / f"{SECRETS}.{shell.suffix}", f"gpufleet-secrets.{shell.suffix}"
        write(private, HEADER + shell.exports(secrets), 0o600)
        source = shell.source_if_readable.format(file=shell.quote(str(private)))
        write(generation / "etc/conda/activate.d" / hook, HEADER + shell.saves(secrets) + source)
        write(generation / "etc/conda/deactivate.d" / hook, HEADER + shell.restores(secrets))


def activation_files(
    generation: Path, python: str | None, variables: Mapping[str, str], paths: Sequence[str]
) -> dict[Path, str]:
    """Return hooks for `conda activate`, a script for hosts without conda, and a start-up file for a bare bin/python.

    A Docker stack's fingerprint covers this text, so any change to it builds those images again.
    """
    exports = "".join(_SH.saves([name]) + _SH.exports({name: value}) for name, value in variables.items())
    own = ("PATH", "CONDA_PREFIX")
    files = {
        Path("etc/conda/activate.d/gpufleet.sh"): HEADER + exports,
        Path("etc/conda/deactivate.d/gpufleet.sh"): HEADER + _SH.restores(variables),
        Path("bin/activate"): _ACTIVATE.format(
            header=HEADER,
            root=quote(str(generation)),
            path=quote(":".join([f"{generation}/bin", *paths])),
            save=_SH.saves(own, "OUTER"),
            restore=_SH.restores(own, "OUTER"),
        ),
    }
    if python:
        nccl, site = str(generation.parent.parent.parent / NCCL_SETTINGS), site_packages(Path(), python)
        libstdcxx = str(generation / "lib/libstdc++.so.6")
        files[site / "gpufleet_variables.py"] = _START_UP.format(
            variables=dict(variables),
            nccl=nccl,
            libstdcxx=libstdcxx,
            root=str(generation),
            in_use=str(generation / LOCK_COPY),
        )
        files[site / "gpufleet_variables.pth"] = "import gpufleet_variables\n"
    return files


def activated(generation: Path, *command: str | Path) -> list[str | Path]:
    """Return a command line that runs inside the environment."""
    return sourcing(generation / "bin/activate", *command)


def sourcing(script: Path, *command: str | Path) -> list[str | Path]:
    return ["/bin/sh", "-c", '. "$0" && exec "$@"', script, *command]
