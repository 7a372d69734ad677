"""What a project asks for, gathered from its files, with its author's machine taken out."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from ....module_utils.common.schema import OtherIndex, OwnExtension, SourcePackage
from ....module_utils.common.secret_variables import redact, without_credentials
from ...catalogue import loader

_PYTHONS = [f"3.{minor}" for minor in range(7, 16)]


class Remote(NamedTuple):
    """A repository or an archive, which has to be fetched before it can be read."""

    source: SourcePackage
    extras: list[str]


@dataclass
class Needs:
    name: str | None = None  # of the project's own package
    requirements: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)
    to_build: list[str] = field(default_factory=list)
    remote: list[Remote] = field(default_factory=list)
    extensions: list[OwnExtension] = field(default_factory=list)
    provided: list[str] = field(default_factory=list)  # the names of its own packages
    indexes: list[OtherIndex] = field(default_factory=list)
    index_of: dict[str, OtherIndex] = field(default_factory=dict)
    conda: list[str] = field(default_factory=list)  # specs that may or may not name Python packages
    is_exported: bool = False  # they list all that the author's environment held
    python: str = ""
    preferred_python: str | None = None
    compiles: bool = False


def linux_with(python: str, machine: str) -> dict[str, str]:
    """Return the values that a marker is evaluated with."""
    return {
        "python_version": python,
        "python_full_version": f"{python}.99",
        "platform_machine": machine,
        "sys_platform": "linux",
        "platform_system": "Linux",
        "os_name": "posix",
        "extra": "",
    }


def applies(requirement: Requirement, machine: str) -> bool:
    """Tell whether a requirement holds with any Python on this machine. A marker that always holds is removed."""
    answers = {not requirement.marker or requirement.marker.evaluate(linux_with(each, machine)) for each in _PYTHONS}
    if answers == {True}:
        requirement.marker = None
    return True in answers


def why_left_out(name: str, is_conda: bool = False) -> str | None:
    rows = (row for row in loader.packages()["of_the_machine"] if is_conda or not row.get("conda"))
    return next((row["why"] for row in rows if re.fullmatch(row["pattern"], name)), None)


def translated(requirement: Requirement) -> Requirement:
    """Return a requirement under the package index's name, and without the author's CUDA build."""
    new = Requirement(str(requirement))
    name = canonicalize_name(new.name)
    new.name = loader.packages()["renamed"].get(name, name)
    if name == "sklearn":  # its versions are not scikit-learn's
        new.specifier = SpecifierSet()
    new.specifier = SpecifierSet(re.sub(r"\+[\w.]+", "", str(new.specifier)).replace("===", "=="))
    if new.name == "jax" and "tpu" not in new.extras and not new.extras & {"cuda12", "cuda13"}:
        new.extras = {extra for extra in new.extras if not extra.startswith(("cuda", "cpu"))} | {"cuda12"}
    elif new.name == "tensorflow" and new.specifier.contains("2.99"):
        new.extras = {*new.extras, "and-cuda"}
    return new


def is_machines_index(url: str) -> bool:
    return any(re.fullmatch(pattern, url) for pattern in loader.packages()["indexes_of_the_machine"])


def shown(text: str) -> str:
    """Return a line as a note may quote it."""
    return redact(without_credentials(text))[:200]
