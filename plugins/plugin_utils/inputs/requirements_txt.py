"""The user's own packages, from a list or a requirements file, as requirements that a lock can hold."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ...module_utils.common.secret_variables import redact
from ..common.errors import InputError
from ..common.text_files import read_text
from .typed_text import as_text

# These are on PyPI, and installing them from there gives the wrong thing or starts a blind compile.
_EXTRAS_INSTEAD = {
    "apex": "PyPI's apex is not NVIDIA's; use `extras: [apex]` in gpufleet_stacks",
    "flash-attn": "it must be compiled for the planned torch; use `extras: [flash-attn]` in gpufleet_stacks",
}
# A file's name is a valid name of a package too, which anybody could publish.
_FILE_ENDINGS = (".txt", ".in", ".toml", ".yml", ".yaml", ".whl", ".tar.gz", ".zip")
_INCLUDE = re.compile(r"(?P<option>-r|--requirement|-c|--constraint)[\s=]*(?P<file>.+)")
_NO_URLS = "a lock names no server but a project's; name its file in `project`. CUDA code belongs in `extensions`"
_MOST_SHOWN = 20
_OTHER_KINDS = {".toml": "a pyproject.toml", ".py": "a setup.py", ".yml": "a conda file", ".yaml": "a conda file"}


class OwnPackages(NamedTuple):
    packages: list[str]
    constraints: list[str]  # limits on packages that something else brings


class Line(NamedTuple):
    text: str
    file: Path
    is_constraint: bool


def parse(packages: object, files: object, folder: Path) -> OwnPackages:
    """Read the `packages` and the `requirements` files of an entry. They may name extensions."""
    items = [(as_text("an item of `packages`", item), "packages", False) for item in _as_list(packages)]
    for name in _as_list(files):
        path = folder / Path(as_text("an item of `requirements`", name)).expanduser()
        if kind := _OTHER_KINDS.get(path.suffix.lower()):
            raise InputError(f"{path} is {kind}, and `requirements` takes pip's files; name it in `project` instead")
        items += [(line.text, str(line.file), line.is_constraint) for line in lines(path)]
    wanted, constraints, problems = set(), set(), []
    for text, where, is_constraint in items:
        try:
            requirement = normal(text, where)
        except InputError as error:
            problems.append(str(error))
            continue
        # torch is always installed, and its version is the solver's to choose, which reads `packages`.
        if is_constraint and Requirement(requirement).name != "torch":
            constraints.add(requirement)
        else:
            wanted.add(requirement)
    if problems:
        raise InputError(all_of(problems))
    return OwnPackages(sorted(wanted), sorted(constraints))


def all_of(problems: Sequence[str]) -> str:
    """Join the problems of a file's lines. A file that is something else altogether has one in every line."""
    more = [f"and {len(problems) - _MOST_SHOWN} more"] if len(problems) > _MOST_SHOWN else []
    return "; also ".join([*problems[:_MOST_SHOWN], *more])


def checked(text: str, where: str) -> str:
    """Return a stack file's requirement in its normal form. Only an entry can turn one into an extension."""
    requirement = normal(text, where)
    if problem := _EXTRAS_INSTEAD.get(Requirement(requirement).name):
        raise _refusal(text, where, problem)
    return requirement


def normal(text: str, where: str) -> str:
    """Return a requirement in its normal form, or raise InputError if a lock cannot hold it."""
    text = text.strip()
    try:
        requirement = Requirement(text)
    except (InvalidRequirement, RecursionError):
        problem = "it is not a requirement; write one to a line or item, like wandb>=0.19"
        if text.startswith("-"):
            problem = "options are not taken; name mirrors in gpufleet_pypi_index, or the file in `project`"
        elif "://" in text:
            problem = _NO_URLS
        raise _refusal(text, where, problem) from None
    if requirement.url:
        raise _refusal(text, where, _NO_URLS)
    if text.lower().endswith(_FILE_ENDINGS):
        problem = "it names a file; give a file of requirements as `requirements` of the entry in gpufleet_stacks"
        raise _refusal(text, where, problem)
    requirement.name = canonicalize_name(requirement.name)
    return str(requirement)


def _refusal(text: str, where: str, problem: str) -> InputError:
    return InputError(f"cannot use {redact(text)!r:.200} in {where}: {problem}")


def _as_list(value: object) -> Sequence[object]:
    """Return the items of a list. A requirement may hold commas and spaces, so text is one item."""
    if value is None:
        return []
    if isinstance(value, Sequence) and not isinstance(value, str):
        return value
    return [value]


def lines(path: Path, parents: tuple[Path, ...] = (), is_constraint: bool = False) -> Iterator[Line]:
    """Yield each line of a file and of those that it includes."""
    if path.resolve() in parents:
        raise InputError(f"{path} includes itself through -r or -c; remove that line")
    for text in _lines(path):
        yield from with_included(Line(text, path, is_constraint), parents)


def with_included(line: Line, parents: tuple[Path, ...] = ()) -> Iterator[Line]:
    """Yield a line, or the lines of the file that it includes."""
    included = _INCLUDE.fullmatch(line.text)
    if not included:
        yield line
        return
    if "://" in included["file"]:
        raise _refusal(line.text, str(line.file), "it names a URL; save that file beside this one, and name it there")
    file = line.file.parent / re.sub(r"""^(["'])(.*)\1$""", r"\2", included["file"])
    yield from lines(file, (*parents, line.file.resolve()), included["option"] in ("-c", "--constraint"))


def _lines(path: Path) -> Iterator[str]:
    """Yield the lines without comments and hashes, with continued ones joined."""
    # Only a comment can hold more than ASCII, so its encoding does not matter. Comments go first, as one may end in \.
    text = read_text(path, "requirements file", errors="replace").replace("\ufeff", "").replace("\xa0", " ")
    text = re.sub(r"(?<!\S)#.*", "", text)
    for joined in re.sub(r"\\[ \t]*(\n|\Z)", " ", text).splitlines():
        if line := re.sub(r"\s--hash[= ]\S+", "", joined).strip():
            yield line
