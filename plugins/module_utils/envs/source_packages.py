"""Bring a package's source tree onto the host: a repository, an archive, or a folder that the controller sent."""

from __future__ import annotations

from pathlib import Path

from ..common import archives, git_checkout
from ..common.errors import HostError
from ..common.schema import SourcePackage
from ..fetch import download
from ..fetch.delivery import Delivery

# Old projects count on `pip install -e` putting their whole folder on the path, as this mode still does.
EDITABLE = ("--config-settings=editable_mode=compat", "--editable")


def key_of(source: SourcePackage) -> str:
    """Name the file in which the controller delivers a source."""
    if "git" in source:
        return git_checkout.key_of(source["git"], source["commit"])
    return source["sha256"] if "url" in source else f"folder-{source['sha256']}"


def unpack(source: SourcePackage, supply: Delivery, downloads: Path, target: Path) -> None:
    """Unpack an archive, or a folder of the controller's."""
    if "url" in source:
        archives.unpack(download.fetch(source["url"], source["sha256"], downloads), target)
    elif key_of(source) in supply.files:
        archives.unpack(supply.files[key_of(source)], target)
    else:
        raise HostError(f"{source['name']} is on the controller, which cannot send files to a task with `async`")
