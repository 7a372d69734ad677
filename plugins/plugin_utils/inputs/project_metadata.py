"""Read what a source tree needs to be built and to run, without running any of its code."""

import ast
import configparser
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from packaging.metadata import parse_email
from packaging.requirements import Requirement

from ..common.errors import InputError
from ..common.text_files import read_text
from . import requirements_txt


def requirements(project: Path, name: str, stated: list[str] | None = None) -> list[str]:
    """List the packages to lock for a project. `stated` takes the place of those that it needs to run."""
    if not any((project / file).is_file() for file in ("setup.py", "pyproject.toml")):
        raise InputError(f"the extension {name} has no setup.py or pyproject.toml; check its source and `subdirectory`")
    pyproject, setup = _pyproject(project), _SetupFile(project)
    to_build = [*pyproject.get("build-system", {}).get("requires", ()), *(setup.literal("setup_requires") or ())]
    if "pkg_resources" in setup.text:
        to_build.append("setuptools<80")
    # The plan's torch is built against, whichever one the project would have had fetched for an isolated build.
    to_build = [item for item in _normal(to_build, name) if Requirement(item).name != "torch"]
    to_build = ["numpy" if Requirement(item).name == "oldest-supported-numpy" else item for item in to_build]
    to_run = _to_run(project, pyproject, setup) if stated is None else stated
    if to_run is None:
        raise InputError(
            f"the setup.py of {name} works out its requirements as it runs, so they cannot be locked; "
            "list them in `requirements` of that extension, or write `requirements: []`"
        )
    return sorted({*to_build, *_normal(to_run, name)})


def _normal(lines: Iterable[str], name: str) -> list[str]:
    where = f"the requirements of {name} (its `requirements` in `extensions` replaces them)"
    texts = (str(line).partition(" #")[0].strip() for line in lines)
    return [requirements_txt.normal(text, where) for text in texts if text and not text.startswith("#")]


def _pyproject(project: Path) -> dict[str, Any]:
    path = project / "pyproject.toml"
    try:
        return tomllib.loads(read_text(path, "project file")) if path.is_file() else {}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _to_run(project: Path, pyproject: dict[str, Any], setup: "_SetupFile") -> list[str] | None:
    """Return the run-time requirements from the first place that settles them, or None."""
    table = pyproject.get("project")
    if table is not None and "dependencies" not in table.get("dynamic", ()):
        return list(table.get("dependencies", ()))
    if (project / "PKG-INFO").is_file():
        if listed := parse_email((project / "PKG-INFO").read_bytes())[0].get("requires_dist"):
            return [item for item in listed if "extra ==" not in item]
        for path in (*project.glob("*.egg-info/requires.txt"), *project.glob("src/*.egg-info/requires.txt")):
            return f"\n{read_text(path, 'list of requirements')}".partition("\n[")[0].splitlines()
    files = pyproject.get("tool", {}).get("setuptools", {}).get("dynamic", {}).get("dependencies", {}).get("file")
    if files:
        return requirements_txt.parse(None, files, project).packages
    if "install_requires" in setup.keywords:
        literal, files = setup.literal("install_requires"), setup.requirements_files()
        if literal is None and len(files) == 1:
            return requirements_txt.parse(None, files, project).packages
        return literal
    return _of_setup_cfg(project)


def _of_setup_cfg(project: Path) -> list[str]:
    path, settings = project / "setup.cfg", configparser.ConfigParser(interpolation=None)
    try:
        settings.read_string(read_text(path, "project file") if path.is_file() else "")
    except configparser.Error as error:
        raise InputError(f"cannot read {path}: {' '.join(str(error).split())}") from None
    value = settings.get("options", "install_requires", fallback="").strip()
    if value.startswith("file:"):
        files = [name.strip() for name in value.removeprefix("file:").split(",")]
        return requirements_txt.parse(None, files, project).packages
    return value.splitlines()


class _SetupFile:
    """What can be told from the text of a setup.py."""

    def __init__(self, project: Path) -> None:
        self.project, path = project, project / "setup.py"
        self.text = read_text(path, "project file", errors="replace") if path.is_file() else ""
        try:
            self.nodes = list(ast.walk(ast.parse(self.text)))
        except (SyntaxError, ValueError) as error:
            raise InputError(f"{path} is not valid Python 3: {error}") from None
        self.keywords = {node.arg: node.value for node in self.nodes if isinstance(node, ast.keyword)}

    def literal(self, keyword: str) -> list[str] | None:
        """Return a keyword's list, if it is written out there, or in a variable that nothing else touches."""
        value = self.keywords.get(keyword)
        if isinstance(value, ast.Name):
            name = value.id
            uses = [node for node in self.nodes if isinstance(node, ast.Name) and node.id == name]
            assigned = [node.value for node in self.nodes if isinstance(node, ast.Assign) and node.targets[0] in uses]
            value = assigned[0] if len(assigned) == 1 and len(uses) == 2 else None
        try:
            found = ast.literal_eval(value) if value else None
        except (ValueError, TypeError):
            return None
        if isinstance(found, str):
            return found.splitlines()
        return list(found) if isinstance(found, list | tuple) else None

    def requirements_files(self) -> list[str]:
        """List the requirements files that it names."""
        texts = {node.value for node in self.nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
        named = (text for text in texts if "requirements" in text and text.endswith(".txt") and len(text) < 200)
        return sorted(text for text in named if (self.project / text).is_file())
