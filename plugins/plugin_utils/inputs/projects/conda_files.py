"""A conda environment file, written by hand or exported."""

import re
from pathlib import Path

import rattler
import yaml
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from rattler.exceptions import InvalidMatchSpecError

from ...catalogue import loader
from ...common.errors import InputError
from ...common.text_files import read_text
from ..requirements_txt import Line, with_included
from .collector import Collector
from .needs import why_left_out


def read(path: Path, collector: Collector) -> None:
    try:
        document = yaml.load(read_text(path, "conda environment file"), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"the conda environment file {path} is not valid YAML: {cause}; correct it") from None
    items = document.get("dependencies") if isinstance(document, dict) else None
    if not isinstance(items, list):
        raise InputError(f"{path} has no list of `dependencies`, as a conda environment file has; name another file")
    if document.get("channels"):
        collector.left_out(f"the channels {', '.join(map(str, document['channels']))}", "wheels take their place")
    if document.get("variables"):
        collector.left_out("the file's `variables`", "put those that you need in `environment` of the entry")
    specs = [item for item in items if isinstance(item, str) and item]
    collector.needs.is_exported = "prefix" in document or any(spec.startswith("_") for spec in specs)
    for text in specs:
        try:
            _add(text, collector)
        except InvalidMatchSpecError:
            collector.problems.append(f"cannot use {text!r:.200} in {path}: it is not a conda package, like numpy=1.26")
    for table in (item for item in items if isinstance(item, dict)):
        lines = (Line(str(text).strip(), path, False) for text in table.get("pip") or ())
        collector.add_lines(each for line in lines for each in with_included(line))


def _add(text: str, collector: Collector) -> None:
    spec, table = rattler.MatchSpec(text), loader.packages()
    name = canonicalize_name(name_of(text))
    if name == "python":
        if series := re.match(r"=*(3\.\d+)", spec.version or ""):
            collector.needs.preferred_python = series[1]
            collector.notes.append(f"took {text} as a wish for Python {series[1]}")
        elif spec.version and spec.version[0] in "<>":
            collector.require_python(spec.version, "the conda file")
    elif why := why_left_out(name, is_conda=True):
        collector.left_out(text, why)
    elif name in table["conda_names"] or name in table["renamed"]:
        add_as_wheel(text, collector)
    else:
        collector.needs.conda.append(text)


def name_of(text: str) -> str:
    return str(rattler.MatchSpec(text).name.normalized)


def add_as_wheel(text: str, collector: Collector) -> None:
    """Ask the package index for what a conda spec names. A range that pip cannot write is dropped."""
    name, version = canonicalize_name(name_of(text)), rattler.MatchSpec(text).version or ""
    wheel = loader.packages()["conda_names"].get(name, name)
    # OpenCV's wheels have a fourth number, and skip releases.
    version = re.sub(r"^=*(\d+\.\d+)\b.*", r"\1.*", version) if wheel == "opencv-python" else version
    try:
        requirement = Requirement(f"{wheel}{'==' if version[:1].isdigit() else ''}{version.removeprefix('*')}")
    except InvalidRequirement:
        requirement = Requirement(wheel)
    is_plain = requirement.name == name and (not version or requirement.specifier) and name != "pytorch"
    collector.add_requirement(requirement, collector.needs.requirements, None if is_plain else f"conda's {text}")
