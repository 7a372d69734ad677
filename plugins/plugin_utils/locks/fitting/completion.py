"""Read the parts of a project that need the network: its repositories, its archives, and what conda's names mean."""

import copy
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from ....module_utils.common.schema import OwnExtension, SourcePackage
from ...common.errors import InputError, LockError
from ...inputs import project_metadata, requirements_txt
from ...inputs.projects import conda_files
from ...inputs.projects.collector import Collector
from ...inputs.projects.needs import Needs, Remote
from ...inputs.request import Request
from ..locker import Locker
from ..resolvers import conda
from . import source_trees
from .source_trees import SourceTrees


class Completed(NamedTuple):
    needs: Needs  # its `conda` are now the programs and libraries to install
    sources: list[SourcePackage]
    notes: list[str]


def complete(
    request: Request, machine: str, locker: Locker, trees: SourceTrees, commits: Mapping[str, str]
) -> Completed:
    needs = copy.deepcopy(request.needs) or Needs()
    without = request.without
    collector = Collector(machine, Path("/"), trees.metadata, needs)
    if needs.conda:
        needs.conda = list(_sort_conda(collector, locker, without))
    sources: list[SourcePackage] = []
    for remote in needs.remote:  # reading one may add more
        if remote.source.get("git") in commits:
            remote.source["commit"] = commits[remote.source["git"]]
        if _name_of(remote.source) not in (*without, *needs.provided):
            sources += _add(remote, collector)
    if collector.problems:
        raise InputError(requirements_txt.all_of(collector.problems))
    return Completed(needs, [source for source in sources if source["name"] not in without], collector.notes)


def _sort_conda(collector: Collector, locker: Locker, without: list[str]) -> Iterator[str]:
    """Take the Python packages as wheels, and yield the other specs. The index's `ffmpeg` or `zlib` is a stranger's."""
    specs = {conda_files.name_of(text): text for text in collector.needs.conda}
    is_python = locker.from_conda(partial(conda.kinds, list(specs), collector.machine))
    of_others = []
    for name, text in specs.items():
        if is_python.get(name, not collector.needs.is_exported or "=py" in text):
            conda_files.add_as_wheel(text, collector)
        elif collector.needs.is_exported and name != "ffmpeg":
            of_others.append(name)
        elif canonicalize_name(name) not in without:
            collector.notes.append(f"took {text} as conda-forge's {name}")
            yield name
    if of_others:
        collector.notes.append(f"left out {', '.join(of_others)}: conda's packages needed them, and wheels do not")


def _name_of(source: SourcePackage) -> str:
    place = source.get("git") or source["url"]
    return source.get("name") or canonicalize_name(place.rstrip("/").rpartition("/")[2].removesuffix(".git"))


def _add(remote: Remote, collector: Collector) -> list[SourcePackage]:
    """Add what a source requires. Return it, fixed, unless it is an extension."""
    place = remote.source.get("git") or remote.source["url"]
    try:
        with source_trees.fetched(remote.source) as (fixed, folder):
            if not project_metadata.is_package(folder):
                raise InputError(f"{place} has no setup.py or pyproject.toml there; check its `subdirectory`")
            before = len(collector.local)
            found = collector.add_tree(folder, remote.extras, _name_of(remote.source))
    except LockError as error:
        way_out = f"name a mirror in gpufleet_git_mirrors, or do without it: --without {_name_of(remote.source)}"
        raise LockError(f"{error}. Check the network, {way_out}") from None
    name, fixed_to = str(found.name), fixed.get("commit") or fixed["sha256"]
    if len(collector.local) > before:
        raise InputError(f"{name} from {place} requires other folders of its repository; check it out into the project")
    collector.notes.append(f"took {name} from {place} at {fixed_to[:12]}")
    if found.kind != project_metadata.CUDA:
        return [{**fixed, "name": name}]
    source = {key: str(value) for key, value in fixed.items() if key in ("git", "commit", "url", "sha256")}
    extension: OwnExtension = {"name": name, "source": source, "requirements": []}
    if "subdirectory" in fixed:
        extension["subdirectory"] = fixed["subdirectory"]
    collector.needs.extensions.append(extension)
    return []
