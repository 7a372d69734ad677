"""Check what the keys of a recipe in the user's stack file mean. Their types are right by now."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from string import Formatter
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from ...module_utils.vendors.registry import RUNTIMES
from ..catalogue import loader
from ..catalogue.stacks import MACHINES, WITHOUT_TORCH
from ..catalogue.tables import ApexTable
from ..common.errors import InputError, unknown
from . import requirements_txt

Row = Mapping[str, Any]
_PLACEHOLDERS = ("python", "torch", "variant", "gcc")
_HARDWARE = ("nvidia", "cpu", *RUNTIMES)
_NAME = r"[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?"


def check(row: Row, package: str | None) -> None:
    """Raise InputError for a value that would fail later, or mean something else. Nothing is rewritten."""
    if bool(package) != bool(row.get("version")):
        raise InputError("`package` and `version` go together; give both, or list the package in `requirements`")
    _check_tables(row)
    _check_limits(row)
    _check_packages(row, package)
    _check_date(row.get("as_of"))
    _check_placeholders(row)


def _check_tables(row: Row) -> None:
    tables = [(key, row[key], {"range", "why"}) for key in ("capability", "cuda") if row.get(key)]
    tables += [(name, variable, {"value", "why"}) for name, variable in row.get("environment", {}).items()]
    for key, table, needed in tables:
        if set(table) != needed or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key):
            raise InputError(f"`{key}` must be a plain name with the keys {' and '.join(sorted(needed))}")
    if "CONDA_PREFIX" in row.get("environment", {}) or "PATH" in row.get("environment", {}):
        raise InputError("PATH and CONDA_PREFIX belong to activation and cannot be set in `environment`")
    if not all(row["settings"].values()):
        raise InputError("each of the `settings` must offer a value")


def _check_limits(row: Row) -> None:
    if not re.fullmatch(r"2\.[0-9]{1,3}", row.get("glibc", "2.17")):
        raise InputError('`glibc` must be a version such as "2.28"')
    for key in ("python", "hardware", "machines"):
        if row.get(key) == []:
            raise InputError(f"`{key}` is an empty list, which no host can meet; fill it in, or remove it")
    for python in row["python"]:
        if not re.fullmatch(r"3\.[0-9]{1,2}", python):
            raise InputError(f'`python` cannot hold {python!r}; write it like "3.11", as the lock fixes the rest')
    _check_among("hardware", row.get("hardware", ()), _HARDWARE)
    _check_among("machine", row.get("machines", ()), MACHINES)
    _check_among(
        "Apex extension", row.get("apex", ()), [row["name"] for row in loader.table("apex", ApexTable)["extensions"]]
    )
    if row.get("prefer_torch"):
        releases = [build.version for build in loader.load().builds]
        _check_among("release in `prefer_torch`", [row["prefer_torch"]], releases)
    torch = "" if row["torch"] == WITHOUT_TORCH else row["torch"]
    for specifier in (torch, *(row[key]["range"] for key in ("capability", "cuda") if row.get(key))):
        try:
            SpecifierSet(specifier)
        except InvalidSpecifier:
            raise InputError(f"{specifier!r} is not a range; write a range like >=2.4,<2.9 or ==2.4.*") from None


def _check_among(what: str, names: Iterable[str], valid: Iterable[str]) -> None:
    choices = list(valid)
    for name in names:
        if name not in choices:
            raise unknown(what, name, choices)


def _check_packages(row: Row, package: str | None) -> None:
    for key in ("requirements", "build_requirements"):
        for requirement in row.get(key, ()):
            requirements_txt.checked(requirement, f"`{key}`")
    for name, requirements in row.get("extras", {}).items():
        for requirement in requirements:
            requirements_txt.checked(requirement, f"the extra {name}")
    exact = dict(row.get("packages", {}))
    if package:
        exact[row.get("distribution") or package] = row["version"]
    for name in (*exact, *row.get("source_builds", ())):
        if not re.fullmatch(_NAME, name):
            raise InputError(f"{name!r} is not the name of a package; a range or an extra belongs in `requirements`")
    for name, version in exact.items():
        try:
            Version(version.removesuffix(".*"))
        except InvalidVersion:
            raise InputError(f"{name} needs one version, not {version!r}; a range belongs in `requirements`") from None
        requirements_txt.checked(name, "`packages`")


def _check_date(text: str | None) -> None:
    if text is None or text == "none":
        return
    try:
        if not re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
            raise ValueError
        date.fromisoformat(text)
    except ValueError:
        raise InputError(f'as_of {text!r} is not a date; write it like "2025-08-15", or `none`') from None


def _check_placeholders(row: Row) -> None:
    known = [*_PLACEHOLDERS, *row["settings"], *row.get("packages", ())]
    for text in (*row.get("arguments", ()), *(variable["value"] for variable in row.get("environment", {}).values())):
        if "\0" in text:
            raise InputError("a value of `arguments` or `environment` holds a zero byte; remove it")
        try:
            _check_among("placeholder", (name for _, name, _, _ in Formatter().parse(text) if name is not None), known)
            text.format_map(dict.fromkeys(known, ""))
        except (ValueError, LookupError, AttributeError) as error:
            raise InputError(
                f"a value of `arguments` or `environment` has a wrong placeholder ({error}); "
                "write one like {python}, and {{ or }} for a brace"
            ) from None
