"""Where gpufleet's own calls of apt and dnf get packages: mirrors, or delivered packs. The host's settings stay."""

from __future__ import annotations

import os
import re
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence
from urllib.parse import unquote, urlsplit

from ..common import archives
from ..common.files import read, write
from ..fetch import credentials
from ..fetch.delivery import Delivery

SYSTEM_CACHE = "var/cache/gpufleet"
SYSTEM_TURN = Path("/run/gpufleet.lock")  # runs that change system packages take turns
PACK = "packages-"  # how the key of a pack starts
# The distributions' own servers. The group's name is the folder on a mirror site.
_APT = re.compile(
    r"(?:https?://[\w.-]+\.(?:debian\.org|ubuntu\.com)/|mirror\+file:/+etc/apt/mirrors/)"
    r"(debian-security|debian|ubuntu-ports|ubuntu)(?:\.list|/)?(?=\s|$)"
)
_RPM = re.compile(
    r"^#? *baseurl *= *https?://(?:(?P<rocky>dl\.rockylinux\.org/\$contentdir)|(?P<almalinux>repo\.almalinux\.org/almalinux)"
    r"|(?P<epel>download\.[\w.]+/pub/epel)|(?P<centos_vault>vault\.centos\.org))(/\S*)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class RepoConfig:
    """It is written afresh for each call, since repositories are added along the way."""

    root: Path
    folder: Path
    supply: Delivery
    packs: Sequence[Path]

    def apt_config(self) -> Path:
        settings = {"Dir::Etc::netrc": self._apt_logins(), "Acquire::https::CaInfo": os.environ.get("SSL_CERT_FILE")}
        if self.packs or self.supply.mirrors.get("apt"):
            parts, lists, etc = self.folder / "parts", self.folder / "lists", self.root / "etc/apt"
            (lists / "partial").mkdir(parents=True, exist_ok=True)
            for old in parts.glob("*"):
                old.unlink()
            # Each file of a pack was checked against the signed lists when it was packed, and by its hash since.
            write(parts / "packs.list", "".join(f"deb [trusted=yes] file:{pack} ./\n" for pack in self.packs))
            if not self.packs:
                for path in (etc / "sources.list", *etc.glob("sources.list.d/*")):
                    write(parts / f"host-{path.name}", _APT.sub(self._apt_mirrors, read(path)) + "\n")
            settings.update({"Dir::Etc::sourcelist": "/dev/null", "Dir::Etc::sourceparts": str(parts)})
            settings.update(
                {"Dir::State::lists": str(lists), "Dir::Cache::pkgcache": "", "Dir::Cache::srcpkgcache": ""}
            )
        lines = (f'{name} "{value}";\n' for name, value in settings.items() if value is not None)
        write(self.folder / "apt.conf", "".join(lines))
        return self.folder / "apt.conf"

    def _apt_mirrors(self, found: re.Match[str]) -> str:
        """List the mirrors for one of apt's sources. apt goes down such a list by itself."""
        own = found[0] if found[0].startswith("http") else read(self.root / f"etc/apt/mirrors/{found[1]}.list")
        urls = [f"{site}/{found[1]}" if site else own.partition("\n")[0] for site in self.supply.sources("apt")]
        write(self.folder / found[1], "".join(f"{url}\tpriority:{rank}\n" for rank, url in enumerate(urls, 1)))
        return f"mirror+file:{self.folder / found[1]}"

    def _apt_logins(self) -> str:
        lines = [read(self.root / "etc/apt/auth.conf")]
        for url, login in sorted(credentials.LOGINS.items(), reverse=True):
            user, _, password = map(unquote, login.partition(":"))
            lines.append(f"machine {url.replace('https://', '')} login {user} password {password}")
        write(self.folder / "auth.conf", "\n".join(lines) + "\n", 0o600)
        return str(self.folder / "auth.conf")

    def rpm_options(self) -> list[str]:
        folder = self.folder / "repos"
        for number, pack in enumerate(self.packs):
            keys = " ".join(f"file://{key}" for key in sorted(pack.glob("keys/*")))
            lines = [f"[gpufleet-pack-{number}]", "name=gpufleet", f"baseurl=file://{pack}", "metadata_expire=0"]
            write(folder / f"{number}.repo", "\n".join([*lines, "module_hotfixes=1", "gpgcheck=1", f"gpgkey={keys}\n"]))
        if not self.packs:
            for path in self.root.glob("etc/yum.repos.d/*.repo"):
                sections = re.split(r"(?m)^(?=\[)", read(path) + "\n")
                write(folder / path.name, "".join(map(self._rpm_mirrors, sections)), 0o600)
        options = [f"--setopt=reposdir={folder}"]
        if certificates := os.environ.get("SSL_CERT_FILE"):
            options.append(f"--setopt=sslcacert={certificates}")
        return options

    def _rpm_mirrors(self, section: str) -> str:
        found = _RPM.search(section)
        if found and self.supply.mirrors.get("dnf"):
            name = next(name for name, text in found.groupdict().items() if text).replace("_", "-")
            own = found[0].partition("=")[2].strip()
            urls = [f"{site}/{name}{found[5]}" if site else own for site in self.supply.sources("dnf")]
            urls = [url for url in urls if urlsplit(url).hostname != "download.example"]  # EPEL's placeholder
            section = re.sub(r"(?m)^(baseurl|mirrorlist|metalink) *=.*\n", "", section).rstrip()
            section += f"\nbaseurl={' '.join(urls)}\n"
        return re.sub(r"https?://\S+", lambda url: credentials.with_login(url[0]), section)


@contextmanager
def viewed(root: Path, supply: Delivery) -> Iterator[RepoConfig | None]:
    """Yield the package manager's settings for mirrors and packs, or None where the host's own will do."""
    supply.require(root / SYSTEM_CACHE)
    packs = [path for key, path in supply.files.items() if key.startswith(PACK)]
    mirrors = supply.mirrors.get("apt") or supply.mirrors.get("dnf")
    if not (packs or mirrors or credentials.LOGINS or os.environ.get("SSL_CERT_FILE")):
        yield None
        return
    (root / SYSTEM_CACHE).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root / SYSTEM_CACHE, prefix="sources-") as name:
        os.chmod(name, 0o755)  # apt downloads as another user
        folders = [Path(name, f"pack{number}") for number in range(len(packs))]
        for pack, folder in zip(packs, folders):
            archives.unpack(pack, folder)
        yield RepoConfig(root, Path(name), supply, folders)
