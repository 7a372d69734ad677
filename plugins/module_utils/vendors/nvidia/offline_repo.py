"""Download system packages and all that they depend on, as a repository in one archive.

It runs as root in a container of the hosts' system, with its request on standard input and the archive on standard
output, so that the system's own package manager chooses the packages and checks their signatures.
"""

from __future__ import annotations

import json
import re
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Sequence

from ...common.errors import HostError
from ...common.files import write
from ...common.process import run_or_fail
from ...common.schema import PackRequest
from ...fetch import credentials
from ...fetch.delivery import Delivery
from ...fetch.download import sha256_of
from ...packages.managers import Apt, Manager, Rpm, for_system
from ...packages.mirrors import viewed
from ...probe.system import operating_system
from . import driver_build, driver_selection, repositories
from .driver_names import branch_packages


def wanted(manager: Manager, request: PackRequest) -> list[str]:
    """List what to pack. The request has `packages`, or a `driver` plan, or a `kernel` to build for."""
    if "packages" in request:
        return list(request["packages"])
    repositories.need_dkms(manager)
    if "kernel" in request:
        return driver_build.headers(manager, request["kernel"])
    plan = request["driver"]
    if plan["runfile"]:
        return driver_build.tools(manager)
    plan = driver_selection.follow_archive(manager, plan)
    packages = driver_selection.select_packages(manager, plan)
    preview = manager.preview("install", packages)
    driver_selection.require_branch(plan, preview)
    for key, title in driver_selection.COMPANIONS.items():
        if plan.get(key):
            version = next(version for name, version in branch_packages(preview.added).items() if "dkms" in name)
            packages.append(driver_selection.companion(manager, title, plan[key], version)[1])
    return [*driver_build.tools(manager), *plan["first"], *packages]


def pack_debs(manager: Apt, packages: Sequence[str], folder: Path) -> None:
    """Pack the base packages too, since those must move together with the C library."""
    base = manager.offered([*manager.installed(), "locales"])
    (folder / "partial").mkdir()
    manager.download([*packages, *base], folder)
    shutil.rmtree(folder / "partial")
    stanzas = []
    for path in sorted(folder.glob("*.deb")):
        path = path.rename(path.with_name(path.name.replace("%", "_")))
        fields = manager.fields(path)
        stanzas.append(f"{fields}\nFilename: ./{path.name}\nSize: {path.stat().st_size}\nSHA256: {sha256_of(path)}\n")
    write(folder / "Packages", "\n".join(stanzas))


def pack_rpms(manager: Rpm, packages: Sequence[str], kernel: str | None, folder: Path) -> None:
    """Pack the keys too, with which the hosts check the signatures."""
    indexer = "createrepo" if manager.is_yum else "createrepo_c"
    manager.install([indexer] if manager.is_yum else [indexer, "dnf-plugins-core"])
    manager.download(packages, folder)
    # DKMS needs this on a host, which has a kernel, and not here. Its dependencies would be that whole kernel.
    if kernel and (matched := driver_build.matched_headers_for(manager, kernel)):
        manager.download(matched, folder, dependencies=False)
    run_or_fail("index the packages", [indexer, folder])
    shutil.copytree(manager.root / "etc/pki/rpm-gpg", folder / "keys")


def main() -> None:
    given = json.load(sys.stdin)
    request, found = given["request"], operating_system(Path("/"))
    manager = for_system(request["system"])
    release = re.sub(r"^\D+", "", request["system"]["os"])
    if not f"{found['version']}.".startswith(f"{release}."):
        raise HostError(f"the image holds {found['name']}, and the hosts have {request['system']['os']}")
    with credentials.using(given["access"]), viewed(Path("/"), Delivery(given["mirrors"])) as manager.view:
        folder = Path(tempfile.mkdtemp(), "pack")
        folder.mkdir()
        folder.parent.chmod(0o755)
        repositories.prepare(manager)
        packages = wanted(manager, request)
        if isinstance(manager, Rpm):
            pack_rpms(manager, packages, request["kernel"] if request.get("matched") else None, folder)
        elif isinstance(manager, Apt):
            pack_debs(manager, packages, folder)
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|") as archive:
        archive.add(folder, "pack")


if __name__ == "__main__":
    try:
        main()
    except HostError as error:
        sys.exit(str(error))
