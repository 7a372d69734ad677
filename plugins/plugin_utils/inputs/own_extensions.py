"""A stack entry's `extensions`, and the items of its `packages` that turn out to be extensions."""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ...module_utils.common import archives
from ...module_utils.common.errors import HostError
from ...module_utils.common.schema import OwnExtension
from ..catalogue import loader
from ..catalogue.stacks import APEX, StackDefinition
from ..catalogue.tables import ExtensionsTable
from ..common.errors import InputError, unknown
from . import project_metadata, requirements_txt
from .git_urls import git_commit, git_url, inner_path, submodules
from .typed_text import as_text

_SOURCES = ("package", "git", "url", "path")
_KEYS = (
    *("name", *_SOURCES, "commit", "sha256", "subdirectory", "submodules"),
    *("requirements", "variables", "patch", "imports", "gpu_code", "mib_per_job"),
)
_ARCHIVE = r"\.(tar|tar\.gz|tgz|tar\.bz2|tar\.xz)"
_LINUX = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"}


class Wanted(NamedTuple):
    extensions: list[OwnExtension]
    extras: list[str]  # the catalogue's extensions that were named as packages
    packages: list[str]  # the other packages, and what the extensions in local folders require


def parse(
    items: object, packages: Sequence[str], source_builds: Sequence[str], stack: StackDefinition, folder: Path
) -> Wanted:
    listed = items if isinstance(items, list | tuple) else [] if items is None else [items]
    extensions = [_extension(item) for item in listed]
    names = [extension["name"] for extension in extensions]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"two of the `extensions` are called {twice}; remove one, or give it another `name`")
    local = [extension for extension in extensions if "path" in extension["source"]]
    needed = [item for extension in local for item in _local_requirements(extension, folder)]
    return sort_out([*packages, *needed], extensions, source_builds, stack)


def sort_out(
    packages: Sequence[str], extensions: Sequence[OwnExtension], source_builds: Sequence[str], stack: StackDefinition
) -> Wanted:
    """Find the catalogue's extensions among the packages."""
    wanted, names = Wanted(list(extensions), [], []), [extension["name"] for extension in extensions]
    # What is in `source_builds` is installed as a plain package, as is what a stack file has an extra of its own for.
    plain: set[str] = {canonicalize_name(name) for name in source_builds}
    plain |= {name for name, extra in stack.recipes[0].extras.items() if name != APEX and not extra.kernels}
    for item in sorted(set(packages)):
        if Requirement(item).name not in names:
            _sort_in(item, wanted, plain)
    return wanted


def _sort_in(item: str, wanted: Wanted, plain: set[str]) -> None:
    """Add a requirement as an extra, an extension of another version, or a package."""
    requirement = Requirement(item)
    name = requirement.name
    rows = [row for row in loader.table("extensions", ExtensionsTable)["extensions"] if row["name"] == name]
    applies = not requirement.marker or requirement.marker.evaluate(_LINUX)
    if name == APEX and applies:
        wanted.extras.append(name)
    elif name not in loader.offered() or name in plain or not applies:
        wanted.packages.append(item)
    elif all(requirement.specifier.contains(row["release"]["version"]) for row in rows):
        wanted.extras.append(name)
    elif rows[0]["release"]["package"] != name:  # it has wheels of the same version too, so no other will do
        wanted.extras.append(name)
        wanted.packages.append(f"{name}{requirement.specifier}")
    elif earlier := next((each for each in wanted.extensions if each["name"] == name), None):
        earlier["source"]["package"] += f",{requirement.specifier}"
    else:
        wanted.extensions.append({"name": name, "source": {"package": f"{name}{requirement.specifier}"}})


def _extension(item: object) -> OwnExtension:
    given: dict[str, Any] = dict(item) if isinstance(item, Mapping) else _spelt_out(item)
    for key in given:
        if key not in _KEYS:
            raise unknown("option of an extension", key, _KEYS)
    source = _source(given)
    extension: OwnExtension = {"name": _name(given, source), "source": source}
    if given.get("subdirectory") is not None:
        extension["subdirectory"] = inner_path("`subdirectory`", given["subdirectory"])
    if (paths := submodules(given.get("submodules"))) is not None:
        extension["submodules"] = paths
    if given.get("requirements") is not None:
        where = f"`requirements` of {extension['name']}"
        extension["requirements"] = [requirements_txt.normal(text, where) for text in _texts(given, "requirements")]
    if given.get("patch") is not None:
        extension["patch"] = as_text("`patch`", given["patch"])
    return {**extension, **_build_options(given)}


def _build_options(given: Mapping[str, Any]) -> OwnExtension:
    options: OwnExtension = {}
    if variables := given.get("variables"):
        if not isinstance(variables, Mapping) or not all(re.fullmatch(r"[A-Za-z_]\w*", str(key)) for key in variables):
            raise InputError('`variables` of an extension must map names to values, written as {WITH_CUDA: "1"}')
        options["variables"] = {str(key): as_text(f"{key} in `variables`", value) for key, value in variables.items()}
    if given.get("imports") is not None:
        options["imports"] = _texts(given, "imports")
        if not all(part.isidentifier() for module in options["imports"] for part in module.split(".")):
            raise InputError("`imports` must name modules as Python imports them, such as simple_knn._C")
    if given.get("gpu_code") is not None:
        if not isinstance(given["gpu_code"], bool):
            raise InputError("`gpu_code` must be true or false")
        options["gpu_code"] = given["gpu_code"]
    if given.get("mib_per_job") is not None:
        if not re.fullmatch(r"[1-9][0-9]{2,6}", str(given["mib_per_job"])):
            raise InputError("`mib_per_job` must be a whole number of MiB, such as 4096")
        options["mib_per_job"] = int(given["mib_per_job"])
    return options


def _texts(given: Mapping[str, Any], key: str) -> list[str]:
    items = given[key] if isinstance(given[key], list | tuple) else [given[key]]
    return [as_text(f"an item of `{key}`", item) for item in items]


def _spelt_out(item: object) -> dict[str, Any]:
    """Turn an extension that is written as pip takes it into the mapping that it means."""
    text = as_text("an item of `extensions`", item).strip()
    if named := re.fullmatch(r"([\w.-]+)\s*@\s*((?:git\+|https?://).*)", text):
        return {**_spelt_out(named[2]), "name": named[1]}
    address, _, fragment = text.partition("#")
    options = {key: values[0] for key, values in parse_qs(fragment).items()}
    given = {"name": options.get("egg"), "subdirectory": options.get("subdirectory")}
    if text.startswith("git+"):
        pinned = re.fullmatch(r"(git\+\w+://[^/]*/[^@]*)@(.+)", address)
        return {**given, "git": pinned[1] if pinned else address, "commit": pinned and pinned[2]}
    if "://" in text:
        return {**given, "url": address, "sha256": options.get("sha256")}
    if "/" in text or text.startswith((".", "~")) or re.search(rf"{_ARCHIVE}$", text):
        return {"path": text}
    return {"package": text}


def _source(given: Mapping[str, Any]) -> dict[str, str]:
    kinds = [kind for kind in _SOURCES if given.get(kind) is not None]
    if len(kinds) != 1:
        raise InputError("each of the `extensions` needs one source: `package`, `git` with `commit`, `url` or `path`")
    kind = kinds[0]
    text = as_text(f"`{kind}` of an extension", given[kind]).strip()
    for key, owner in (("commit", "git"), ("sha256", "url")):
        if given.get(key) is not None and kind != owner:
            raise InputError(f"`{key}` of an extension goes with `{owner}`; remove it")
    if kind == "git":
        return {"git": git_url(text), "commit": git_commit("an extension", given.get("commit"))}
    if kind == "package":
        requirement = Requirement(requirements_txt.normal(text, "`extensions`"))
        return {"package": f"{requirement.name}{requirement.specifier}"}
    return _url(text, given.get("sha256")) if kind == "url" else {"path": text}


def _url(url: str, sha256: object) -> dict[str, str]:
    if not re.fullmatch(rf"(https?|file)://[^\s?]+{_ARCHIVE}(\?\S*)?", url):
        raise InputError(
            "`url` of an extension must name a tar archive. Write a repository as git+URL@COMMIT, "
            "and name a wheel in gpufleet_prebuilt"
        )
    if "@" in urlsplit(url).netloc:
        raise InputError("the extension's URL holds credentials, which would be stored in the lock; use ~/.netrc")
    if sha256 is None:
        return {"url": url}
    if not re.fullmatch(r"[0-9a-f]{64}", digits := str(sha256).strip().lower().removeprefix("sha256:")):
        raise InputError("`sha256` of an extension must be 64 hexadecimal digits, as sha256sum prints them")
    return {"url": url, "sha256": digits}


def _name(given: Mapping[str, Any], source: Mapping[str, str]) -> str:
    """Return the given name, or else that of the package, folder, repository or archive."""
    if given.get("name") is not None:
        name = as_text("`name` of an extension", given["name"])
    elif "package" in source:
        name = Requirement(source["package"]).name
    else:
        place = str(given.get("subdirectory") or source.get("git") or source.get("url") or source["path"])
        name = re.sub(rf"\.git$|(-v?\d[^-]*)?{_ARCHIVE}$", "", place.partition("?")[0].rstrip("/").rpartition("/")[2])
    name = canonicalize_name(name.strip().replace(" ", "-"))
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]*", name):
        raise InputError(f"the extension from {next(iter(source.values()))} needs a `name` of letters, digits and -")
    if name == APEX:
        raise InputError("Apex is an extra; use `extras: [apex]`, and apex_build_git for another repository")
    return name


def local_path(extension: OwnExtension, folder: str | Path | None) -> Path:
    path = Path(folder or ".", Path(extension["source"]["path"]).expanduser()).absolute()
    if not path.exists():
        raise InputError(f"the extension {extension['name']} is not at {path}; a relative path starts at the inventory")
    return path


def _local_requirements(extension: OwnExtension, folder: Path) -> list[str]:
    with unpacked(local_path(extension, folder)) as source:
        return requirements_of(extension, source)


def requirements_of(extension: OwnExtension, source: Path) -> list[str]:
    project = source / extension.get("subdirectory", "")
    return project_metadata.requirements(project, extension["name"], extension.get("requirements"))


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """Yield a folder as it is, and a tar archive as a folder."""
    if path.is_dir():
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="gpufleet-source-") as folder:
        try:
            archives.unpack(path, Path(folder))
        except HostError as error:
            raise InputError(f"{error}. An extension's source is a folder or a tar archive") from None
        yield Path(folder)
