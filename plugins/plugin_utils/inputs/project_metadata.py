"""Read what a source tree is, and what it needs to be built and to run. Its code runs only if the caller allows."""

import ast
import configparser
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from packaging.metadata import parse_email
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ..common.errors import InputError
from ..common.text_files import read_text
from . import requirements_txt

PURE, COMPILED, LARGE, CUDA = "pure", "compiled", "large", "cuda"
BuildMetadata = Callable[[Path], str]  # runs a folder's build code, and returns its METADATA
_NATIVE = (".c", ".cc", ".cpp", ".cxx", ".cu", ".pyx", ".rs", ".f", ".f90")
_MANY_FILES = 80
_TO_IMPORT = {"pkg_resources": "setuptools<80", "numpy": "numpy", "Cython": "cython", "pybind11": "pybind11"}


@dataclass(frozen=True)
class Metadata:
    """`kind` is PURE, CUDA for a torch extension, COMPILED for some C files, or LARGE for a build like NumPy's."""

    name: str | None
    kind: str
    to_build: list[str]
    to_run: list[str] | None  # None: only its code can tell
    extras: Mapping[str, list[str]] | None
    python: str = ""
    ran_its_code: bool = False


def requirements(project: Path, name: str, stated: list[str] | None = None) -> list[str]:
    """List the packages to lock for an extension. `stated` takes the place of those that it needs to run."""
    if not is_package(project):
        raise InputError(f"the extension {name} has no setup.py or pyproject.toml; check its source and `subdirectory`")
    found = read(project)
    to_run = found.to_run if stated is None else stated
    if to_run is None:
        raise InputError(
            f"the setup.py of {name} works out its requirements as it runs, so they cannot be locked; "
            "list them in `requirements` of that extension, or write `requirements: []`"
        )
    where = f"the requirements of {name} (its `requirements` in `extensions` replaces them)"
    return sorted({requirements_txt.normal(text, where) for text in (*found.to_build, *to_run)})


def is_package(folder: Path) -> bool:
    return any((folder / file).is_file() for file in ("setup.py", "pyproject.toml"))


def read(folder: Path, build: BuildMetadata | None = None, with_extras: bool = False) -> Metadata:
    """Read a folder's files. Where they do not settle it, `build` is asked, if the package is pure Python."""
    settings, setup = pyproject(folder), _SetupFile(folder)
    table = settings.get("project", {})
    name = table.get("name") or settings.get("tool", {}).get("poetry", {}).get("name") or setup.value("name")
    found = Metadata(
        name=canonicalize_name(name) if isinstance(name, str) else None,
        kind=_kind(folder, setup.text + str(settings.get("build-system", ""))),
        to_build=_to_build(settings, setup),
        to_run=_to_run(folder, settings, setup),
        extras=_extras(settings, setup),
        python=str(table.get("requires-python") or setup.value("python_requires") or ""),
    )
    is_settled = found.name and found.to_run is not None and (found.extras is not None or not with_extras)
    if build and not is_settled and found.kind == PURE and "torch" not in setup.imports:
        return replace(with_metadata(found, build(folder)), ran_its_code=True)
    if found.to_run is None and (files := setup.requirements_files()):
        return replace(found, to_run=_of_files(folder, files))
    return found


def with_metadata(found: Metadata, text: str) -> Metadata:
    """Put what a METADATA file says in place of what was read."""
    fields = parse_email(text)[0]
    listed = fields.get("requires_dist", [])
    of_extras = [item for item in listed if "extra ==" in item]
    extras = {extra: list(_of_extra(extra, of_extras)) for extra in fields.get("provides_extra", ())}
    to_run = [item for item in listed if item not in of_extras]
    name, python = canonicalize_name(fields.get("name", "")), fields.get("requires_python", "")
    return replace(found, name=name, to_run=to_run, extras=extras, python=python)


def _of_extra(extra: str, items: Sequence[str]) -> Iterator[str]:
    """Yield an extra's requirements. The test for the extra is replaced with one that always holds."""
    for item in items:
        if re.search(rf"""extra == ["']{re.escape(extra)}["']""", item):
            yield re.sub(r"""extra == (["']).*?\1""", 'os_name == "posix"', item)


def pyproject(folder: Path) -> dict[str, Any]:
    path = folder / "pyproject.toml"
    try:
        return tomllib.loads(read_text(path, "project file")) if path.is_file() else {}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}; correct that line") from None


def _kind(folder: Path, build_code: str) -> str:
    if not re.search(r"ext_modules|Extension\b|cythonize|cffi_modules|maturin|meson|scikit.build|rust", build_code):
        return PURE
    native = [Path(name).suffix.lower() for _, _, names in os.walk(folder) for name in names]
    native = [suffix for suffix in native if suffix in _NATIVE]
    if not native:
        return PURE
    if re.search(r"cpp_extension|CUDAExtension", build_code) or (".cu" in native and "torch" in build_code):
        return CUDA
    is_plain = not re.search(r"(?i)cmake|meson|maturin", build_code) and not {".rs", ".f", ".f90"}.intersection(native)
    return COMPILED if is_plain and len(native) < _MANY_FILES else LARGE


def _to_build(settings: Mapping[str, Any], setup: "_SetupFile") -> list[str]:
    """List the build's requirements. It gets the plan's torch, whichever it would have had fetched."""
    listed = [*settings.get("build-system", {}).get("requires", ()), *(setup.literal("setup_requires") or ())]
    items = [requirements_txt.normal(text, "the build's requirements") for text in _without_comments(listed)]
    items += [item for module, item in _TO_IMPORT.items() if module in setup.imports]
    named = {item: Requirement(item).name for item in items}
    return ["numpy" if name == "oldest-supported-numpy" else item for item, name in named.items() if name != "torch"]


def _without_comments(lines: Iterable[object]) -> list[str]:
    texts = (str(line).partition(" #")[0].strip() for line in lines)
    return [text for text in texts if text and not text.startswith("#")]


def _of_files(folder: Path, names: Sequence[str] | str) -> list[str]:
    paths = [folder / name for name in ([names] if isinstance(names, str) else names)]
    return [line.text for path in paths for line in requirements_txt.lines(path) if not line.text.startswith("-")]


def _to_run(folder: Path, settings: Mapping[str, Any], setup: "_SetupFile") -> list[str] | None:
    """Return the run-time requirements from the first place that settles them, or None."""
    table = settings.get("project")
    if table is not None and "dependencies" not in table.get("dynamic", ()):
        return list(table.get("dependencies", ()))
    if (folder / "PKG-INFO").is_file():
        if listed := parse_email((folder / "PKG-INFO").read_bytes())[0].get("requires_dist"):
            return [item for item in listed if "extra ==" not in item]
        for path in (*folder.glob("*.egg-info/requires.txt"), *folder.glob("src/*.egg-info/requires.txt")):
            return _without_comments(f"\n{read_text(path, 'list of requirements')}".partition("\n[")[0].splitlines())
    files = settings.get("tool", {}).get("setuptools", {}).get("dynamic", {}).get("dependencies", {}).get("file")
    if files:
        return _of_files(folder, files)
    if "install_requires" in setup.keywords:
        literal = setup.literal("install_requires")
        return None if literal is None else _without_comments(literal)
    if None in setup.keywords or (not setup.text and not (folder / "setup.cfg").is_file()):  # setup(**options)
        return None
    return _of_setup_cfg(folder)


def _extras(settings: Mapping[str, Any], setup: "_SetupFile") -> Mapping[str, list[str]] | None:
    table = settings.get("project")
    if table is not None and "optional-dependencies" not in table.get("dynamic", ()):
        return dict(table.get("optional-dependencies", {}))
    literal = setup.value("extras_require")
    return literal if isinstance(literal, dict) else None


def _of_setup_cfg(folder: Path) -> list[str]:
    path, settings = folder / "setup.cfg", configparser.ConfigParser(interpolation=None)
    try:
        settings.read_string(read_text(path, "project file") if path.is_file() else "")
    except configparser.Error as error:
        raise InputError(f"cannot read {path}: {' '.join(str(error).split())}") from None
    value = settings.get("options", "install_requires", fallback="").strip()
    if value.startswith("file:"):
        return _of_files(folder, [name.strip() for name in value.removeprefix("file:").split(",")])
    return _without_comments(value.splitlines())


class _SetupFile:
    """What can be told from the text of a setup.py."""

    def __init__(self, project: Path) -> None:
        self.project, path = project, project / "setup.py"
        self.text = read_text(path, "project file", errors="replace") if path.is_file() else ""
        try:
            self.nodes = list(ast.walk(ast.parse(self.text)))
        except (SyntaxError, ValueError) as error:
            raise InputError(f"{path} is not valid Python 3: {error}") from None
        calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        to_setup = [call for call in calls if re.search(r"(^|\.)setup$", ast.unparse(call.func))]
        self.keywords = {keyword.arg: keyword.value for call in to_setup for keyword in call.keywords}
        self.imports = set(re.findall(r"(?m)^\s*(?:from|import) +(\w+)", self.text))

    def value(self, keyword: str) -> object:
        """Return a keyword's value, if it is written out there, or in a variable that nothing else changes."""
        value = self.keywords.get(keyword)
        if isinstance(value, ast.Name):
            name = value.id
            uses = [node for node in self.nodes if isinstance(node, ast.Name) and node.id == name]
            assigned = [node.value for node in self.nodes if isinstance(node, ast.Assign) and node.targets[0] in uses]
            is_fixed = len(assigned) == 1 and (len(uses) == 2 or isinstance(assigned[0], ast.Constant))
            value = assigned[0] if is_fixed else None
        try:
            return ast.literal_eval(value) if value else None
        except (ValueError, TypeError):
            return None

    def literal(self, keyword: str) -> list[str] | None:
        found = self.value(keyword)
        if isinstance(found, str):
            return found.splitlines()
        return list(found) if isinstance(found, list | tuple) else None

    def requirements_files(self) -> list[str]:
        """Name the requirements file that `install_requires` names, or else the only one that is named at all."""
        given = self.keywords.get("install_requires")
        for nodes in (list(ast.walk(given)) if given else [], self.nodes):
            texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
            named = [text for text in texts if "requirements" in text and text.endswith(".txt") and len(text) < 200]
            if len(present := [text for text in named if (self.project / text).is_file()]) == 1:
                return present
        return []
