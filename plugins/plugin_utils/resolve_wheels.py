"""Resolve the Python packages of a lock with uv: one file and one hash for each."""

from __future__ import annotations

import json
import os
import sys
import tempfile
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from packaging.requirements import Requirement
from packaging.tags import compatible_tags, cpython_tags
from packaging.utils import parse_wheel_filename
from uv import find_uv_bin

from ..module_utils.system import redact, run
from . import catalogue
from .errors import LockError
from .versions import number

TORCH_FAMILY = ("torch", "torchvision", "torchaudio")
# Source packages are built with these, from the lock, so no build fetches tools of a later day.
# pip is there so that `pip install` in the environment never reaches the system's pip.
_TOOLS = ("packaging", "pip", "setuptools", "wheel")
_OLD_TAGS = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


def resolve(
    request: Mapping[str, Any], pypi_index: str | None, pytorch_index: str, refresh: bool = False
) -> dict[str, Any]:
    """The lock's `wheels` and `git`. No address of an index is kept, so any mirror can serve the lock."""
    packages = _compile(request, pypi_index, pytorch_index, refresh)
    git = next(({**request["git"], "commit": row["vcs"]["commit-id"]} for row in packages if "vcs" in row), None)
    return {"wheels": [_row(package, request) for package in packages if "vcs" not in package], "git": git}


def _compile(
    request: Mapping[str, Any], pypi_index: str | None, pytorch_index: str, refresh: bool
) -> list[dict[str, Any]]:
    requirements = [*request["requirements"], *request["build_requirements"], *_TOOLS]
    source_builds = list(request["source_builds"])
    if git := request["git"]:
        requirements.append(f"{git['package']} @ git+{git['url']}@{git['commit']}")
        source_builds.append(git["package"])
    command = [f"--no-binary={name}" for name in source_builds] + ["--refresh"] * refresh
    if request["as_of"]:
        # An exact pin needs no cut-off, and PyTorch's index gives no upload dates.
        exact = {Requirement(item).name for item in request["requirements"] if "==" in item}
        command.append(f"--exclude-newer={request['as_of']}T00:00:00Z")
        command += [f"--exclude-newer-package={name}=false" for name in sorted({*exact, *TORCH_FAMILY})]

    def attempt(*more: str) -> list[dict[str, Any]]:
        project = _project([*requirements, *more], request["torch_variant"], pytorch_index)
        return _uv(request, project, command, pypi_index)

    builds = catalogue.load().builds
    limits = next((build.tools for build in builds if f"torch=={build.version}" in requirements), {})
    try:
        return attempt(*(name + limit for name, limit in limits.items()))
    except LockError as error:
        if not any(name + limit in str(error) for name, limit in limits.items()):
            raise
    return attempt()


def locate(rows: Sequence[Mapping[str, Any]], request: Mapping[str, Any], index: str) -> dict[str, str]:
    """The URLs that an index has for locked packages, by SHA-256 and by file name."""
    project = _project([f"{row['name']}=={row['version']}" for row in rows], None, "")
    options = ["--no-deps", *(f"--no-binary={row['name']}" for row in rows if not row["file"].endswith(".whl"))]
    found: dict[str, str] = {}
    for package in _uv(request, project, options, index):
        for file in filter(None, [package.get("sdist"), *package.get("wheels", ())]):
            url = file.get("url") or Path(file["path"]).as_uri()
            found |= {_file_name(file): url, file.get("hashes", {}).get("sha256", ""): url}
    return found


def _uv(request: Mapping[str, Any], project: str, options: list[str], pypi_index: str | None) -> list[dict[str, Any]]:
    command = [
        *(find_uv_bin(), "pip", "compile", "pyproject.toml", "--quiet", "--output-file=pylock.toml"),
        *(f"--python={sys.executable}", f"--python-version={request['python']}", "--only-binary=:all:"),
        f"--python-platform={request['machine']}-manylinux_{request['glibc'].replace('.', '_')}",
        *options,
    ]
    environment = {"UV_SYSTEM_CERTS": "1", **os.environ, "GIT_TERMINAL_PROMPT": "0", "NO_COLOR": "1"}
    if pypi_index:
        environment["UV_DEFAULT_INDEX"] = pypi_index
    with tempfile.TemporaryDirectory(prefix="gpufleet-lock-") as folder:
        Path(folder, "pyproject.toml").write_text(project, encoding="utf-8")
        result = run(command, env=environment, cwd=folder)
        if result.code != 0:
            raise LockError(
                "the packages cannot be resolved; check your pins, `as_of` and the package sources. uv says:\n"
                + redact(result.tail(25))
            )
        packages: list[dict[str, Any]] = tomllib.loads(Path(folder, "pylock.toml").read_text(encoding="utf-8"))[
            "packages"
        ]
        for package in packages:  # a local index is named relative to the lock
            for file in filter(None, [package.get("sdist"), *package.get("wheels", ())]):
                if "path" in file:
                    file["path"] = os.path.normpath(Path(folder, file["path"]))
    return packages


def _project(requirements: list[str], variant: str | None, pytorch_index: str) -> str:
    """PyTorch's index also holds stale copies of common packages, so only torch's own come from it."""
    lines = ["[project]", 'name = "gpufleet-lock"', 'version = "0"', f"dependencies = {json.dumps(requirements)}"]
    if variant:
        url = json.dumps(f"{pytorch_index.rstrip('/')}/{variant}")
        lines += ["[[tool.uv.index]]", 'name = "pytorch"', f"url = {url}", "explicit = true", "[tool.uv.sources]"]
        lines += [f'{name} = {{index = "pytorch"}}' for name in TORCH_FAMILY]
    return "\n".join(lines) + "\n"


def _row(package: Mapping[str, Any], request: Mapping[str, Any]) -> dict[str, Any]:
    name = package["name"]
    from_source = name in request["source_builds"]
    file = package["sdist"] if from_source else _best_wheel(package["wheels"], request)
    if "sha256" not in file.get("hashes", {}):
        raise LockError(f"the index gives no SHA-256 for {_file_name(file)}; use a mirror that does")
    return {
        "name": name,
        "version": package["version"],
        "index": "pytorch" if request["torch_variant"] and name in TORCH_FAMILY else "pypi",
        "file": _file_name(file),
        "sha256": file["hashes"]["sha256"],
        "size": file.get("size"),
    }


def _best_wheel(wheels: list[dict[str, Any]], request: Mapping[str, Any]) -> dict[str, Any]:
    python, minors = number(request["python"]), range(number(request["glibc"])[1], 4, -1)
    systems = [tag for minor in minors for tag in (f"manylinux_2_{minor}", _OLD_TAGS.get(minor)) if tag]
    platforms = [f"{system}_{request['machine']}" for system in (*systems, "linux")]
    abi = f"cp3{python[1]}"
    tags = [*cpython_tags(python, [abi + "m" * (python < (3, 8))], platforms), *compatible_tags(python, abi, platforms)]
    order = {tag: position for position, tag in enumerate(tags)}

    def fit(wheel: dict[str, Any]) -> tuple[int, tuple[Any, ...]]:
        _, _, build, own = parse_wheel_filename(_file_name(wheel))
        return -min(order.get(tag, len(order)) for tag in own), build

    return max(wheels, key=fit)


def _file_name(file: Mapping[str, Any]) -> str:
    return str(file.get("name") or unquote(urlsplit(file.get("url") or file["path"]).path).rpartition("/")[2])
