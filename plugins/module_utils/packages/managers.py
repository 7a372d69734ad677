"""apt, dnf and yum, called directly: Ansible's own modules need bindings that old hosts' Pythons lack.

No other file runs these programs. Here, `Manager._transact` alone adds or removes packages, and it first has the
guard judge a preview of the very command that it runs.
"""

from __future__ import annotations

import os
import re
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Callable, Collection, Sequence, final

from ..common.errors import HostError
from ..common.files import read
from ..common.process import Result, run, run_or_fail
from ..common.schema import PackageSystem
from ..common.secret_variables import redact
from ..common.text import numbers_in, some_of
from . import guard, output_parsers
from .guard import Preview, UnresolvableError

if TYPE_CHECKING:
    from .mirrors import RepoConfig

_ENVIRONMENT = {"DEBIAN_FRONTEND": "noninteractive", "LC_ALL": "C", "NEEDRESTART_SUSPEND": "1"}


class Manager(ABC):
    _LOG: str
    _KEEP_COMMAND: str

    def __init__(self, system: PackageSystem, root: Path = Path("/")) -> None:
        self.system, self.root = system, root
        self.view: RepoConfig | None = None

    @property
    def delivered(self) -> bool:
        """Tell whether all packages come from packs that the controller sent."""
        return bool(self.view and self.view.packs)

    @final
    def install(
        self, packages: Sequence[str], may_remove: Collection[str] = (), check: Callable[[Preview], None] | None = None
    ) -> None:
        """Install packages, unless the guard or the caller's own `check` objects to the preview."""
        self._transact("install", packages, may_remove, check)

    @final
    def remove(self, names: Sequence[str], may_remove: Collection[str] = ()) -> None:
        """Remove packages, unless others than those in `may_remove` would go with them."""
        self._transact("remove", names, {*names, *may_remove}, None)

    @final
    def preview(self, verb: str, packages: Sequence[str], options: Sequence[str] = ()) -> Preview:
        """Ask what `install` or `remove` would do."""
        result = self._run(self._command(verb, packages, [*self._dry_run_options(), *options]))
        preview = self._read_preview(result)
        if preview is None:
            raise UnresolvableError(redact(f"cannot resolve {' '.join(packages)}:\n{result.tail(25)}"))
        return preview

    @final
    def judge(self, verb: str, packages: Sequence[str], preview: Preview, may_remove: Collection[str] = ()) -> None:
        """Put a preview before the guard."""
        action = {"install": "installing", "remove": "removing"}[verb]
        guard.judge(f"{action} {some_of(packages, 4, ' ')}", preview, may_remove, self._KEEP_COMMAND)

    @final
    def _transact(
        self, verb: str, packages: Sequence[str], may_remove: Collection[str], check: Callable[[Preview], None] | None
    ) -> None:
        if not packages:
            return
        preview = self.preview(verb, packages)
        self.judge(verb, packages, preview, may_remove)
        if check:
            check(preview)
        result = self._run(self._command(verb, packages, self._commit_options(preview)))
        if result.code != 0:
            cause = output_parsers.cause_of_failure(result.output, self.root)
            raise HostError(redact(f"cannot {verb} {' '.join(packages)}; the whole log is {self._LOG}:\n{cause}"))

    def installed(self) -> dict[str, str]:
        """Return the installed versions by name."""
        return dict(self.all_installed())

    def _environment(self) -> dict[str, str]:
        return {**os.environ, **_ENVIRONMENT}

    def _run(self, command: Sequence[str], timeout: float | None = None) -> Result:
        return run(command, timeout, self._environment())

    def _must(self, what: str, command: Sequence[str]) -> str:
        return run_or_fail(what, command, self._environment())

    @abstractmethod
    def _command(self, verb: str, packages: Sequence[str], options: Sequence[str]) -> list[str]:
        """Build the command line that a transaction and its preview share."""

    @abstractmethod
    def _dry_run_options(self) -> list[str]: ...

    @abstractmethod
    def _commit_options(self, preview: Preview) -> list[str]:
        """Return the options that carry a transaction out and keep it to its preview."""

    @abstractmethod
    def _read_preview(self, result: Result) -> Preview | None:
        """Parse the package manager's preview. Return None if the transaction cannot be resolved."""

    @abstractmethod
    def all_installed(self) -> list[tuple[str, str]]:
        """List names and versions. A kernel's packages can be installed in several versions."""

    @abstractmethod
    def versions(self, name: str) -> list[str]:
        """List the versions on offer, newest first."""

    @abstractmethod
    def cached_versions(self, name: str, timeout: float) -> list[str]:
        """List the versions in the host's package lists as they stand, without root or the network."""

    @abstractmethod
    def exact(self, name: str, version: str) -> str:
        """Name one version of a package for `install`."""

    @abstractmethod
    def unused_without(self, names: Sequence[str]) -> Sequence[str]:
        """List what an automatic clean-up would remove along with these packages."""

    @abstractmethod
    def held(self) -> set[str]: ...

    @abstractmethod
    def hold(self, names: Sequence[str], on: bool = True) -> None: ...


class Apt(Manager):
    _LOG = "/var/log/apt/term.log"
    _KEEP_COMMAND = "apt-mark manual"

    def _environment(self) -> dict[str, str]:
        environment = super()._environment()
        if self.view:
            environment["APT_CONFIG"] = str(self.view.apt_config())
        return environment

    def _command(self, verb: str, packages: Sequence[str], options: Sequence[str]) -> list[str]:
        command = [
            *("apt-get", "--yes", "--no-install-recommends", "-oAPT::Get::AutomaticRemove=false"),
            *("-oDPkg::Lock::Timeout=600", "-oDPkg::Options::=--force-confold", *options),
        ]
        if verb == "install":
            return [*command, "--allow-downgrades", "install", *packages]
        return [*command, "--allow-change-held-packages", "purge", *packages]

    def _dry_run_options(self) -> list[str]:
        return ["--simulate"]

    def _commit_options(self, preview: Preview) -> list[str]:
        # Another program may change the host while apt waits for its lock.
        return [] if preview.removed else ["--no-remove"]

    def _read_preview(self, result: Result) -> Preview | None:
        return output_parsers.apt_preview(result.output) if result.code == 0 else None

    def preview_despite_holds(self, packages: Sequence[str]) -> Preview:
        return self.preview("install", packages, ["--ignore-hold", "--allow-change-held-packages"])

    def unused_without(self, names: Sequence[str]) -> Sequence[str]:
        return self.preview("remove", names, ["-oAPT::Get::AutomaticRemove=true"]).removed

    def all_installed(self) -> list[tuple[str, str]]:
        return [(name, version) for status, name, version in self._statuses() if status == "installed"]

    def unfinished(self) -> dict[str, str]:
        """Return the versions of packages whose install failed or was cut short."""
        finished = ("installed", "config-files", "not-installed")
        return {name: version for status, name, version in self._statuses() if status not in finished}

    def _statuses(self) -> list[tuple[str, str, str]]:
        listing = self._run(["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Version}\n"])
        return re.findall(r"^([a-z-]+) (\S+) (\S+)$", listing.output, re.MULTILINE)

    def versions(self, name: str) -> list[str]:
        return [version for _, version in self._offers([name], None)]

    def cached_versions(self, name: str, timeout: float) -> list[str]:
        return [version for _, version in self._offers([name], timeout)]

    def offered(self, names: Sequence[str]) -> list[str]:
        """Return those of the names that a repository has."""
        return sorted({name for name, _ in self._offers(names, None)})

    def _offers(self, names: Sequence[str], timeout: float | None) -> list[tuple[str, str]]:
        listing = self._run(["apt-cache", "madison", *names], timeout).output
        rows = re.findall(r"^ *(\S+) \| *(\S+)(?!.* Sources$) \|", listing, re.MULTILINE)
        return [(name, version) for name, version in rows if name in names]

    def names_starting(self, prefix: str) -> list[str]:
        return self._run(["apt-cache", "pkgnames", prefix]).output.split()

    def exact(self, name: str, version: str) -> str:
        return f"{name}={version}"

    def held(self) -> set[str]:
        return set(self._run(["apt-mark", "showhold"]).output.split())

    def hold(self, names: Sequence[str], on: bool = True) -> None:
        self._must("change the holds", ["apt-mark", "hold" if on else "unhold", *names])

    def refresh(self) -> None:
        self._must("refresh the package lists", ["apt-get", "update"])

    def official_suites(self) -> set[str]:
        """Return the suites that the host takes from Debian or Ubuntu, through whatever mirror."""
        listing = self._run(["apt-get", "indextargets", "--format", "$(ORIGIN) $(RELEASE) $(COMPONENT)"]).output
        return set(re.findall(r"^(?:Debian|Ubuntu) (\S+) main$", listing, re.MULTILINE))

    def download(self, packages: Sequence[str], folder: Path) -> None:
        """Fetch packages and all that they need on an empty system."""
        empty = ["-oDir::State::status=/dev/null", f"-oDir::Cache::archives={folder}", "-oDir::Cache::pkgcache="]
        options = ["--yes", "--no-install-recommends", "--download-only", *empty]
        self._must("download the packages", ["apt-get", *options, "install", *packages])

    def fields(self, package: Path) -> str:
        return self._must(f"read {package.name}", ["dpkg-deb", "--field", str(package)]).strip()


class Rpm(Manager):
    _LOG = "shown by `dnf history info` or `yum history info`"
    _KEEP_COMMAND = "dnf mark install"

    def __init__(self, system: PackageSystem, root: Path = Path("/")) -> None:
        super().__init__(system, root)
        self.is_yum = system["manager"] == "yum"
        self.options: list[str] = []  # repositories to enable and packages to exclude, for gpufleet's calls alone

    def _tool(self, *arguments: str) -> list[str]:
        command = [self.system["manager"]]
        if self.view:
            command += self.view.rpm_options()
        # CentOS 7's own repositories are gone; the vault stands in for them.
        if (self.root / "etc/yum.repos.d/gpufleet-vault.repo").exists() and not self.delivered:
            command.append("--disablerepo=base,updates,extras")
        return [*command, *self.options, *arguments]

    def _command(self, verb: str, packages: Sequence[str], options: Sequence[str]) -> list[str]:
        # The host's settings must not hide the table, delete unused packages, or delete an older kernel's headers.
        settings = ["--color=never", "--debuglevel=2", "--setopt=installonly_limit=0"]
        if not any("clean_requirements_on_remove" in option for option in options):
            settings.append("--setopt=clean_requirements_on_remove=False")
        if self.is_yum:
            settings.append("--setopt=skip_missing_names_on_install=False")
        if verb == "remove":  # it needs no repository, so one that is down must not stop it
            settings.append("--disablerepo=*")
        return self._tool(*settings, *options, verb, *packages)

    def _dry_run_options(self) -> list[str]:
        return ["--assumeno"]

    def _commit_options(self, preview: Preview) -> list[str]:
        # Package lists that expire between the preview and the run would give another transaction.
        return ["--setopt=*.metadata_expire=-1", "-y"]

    def _read_preview(self, result: Result) -> Preview | None:
        preview = output_parsers.rpm_preview(result.output)
        if preview is None and result.code == 0:  # there is nothing to do
            return Preview({}, [])
        return preview

    def unused_without(self, names: Sequence[str]) -> Sequence[str]:
        return self.preview("remove", names, ["--setopt=clean_requirements_on_remove=True"]).removed

    def all_installed(self) -> list[tuple[str, str]]:
        listing = self._run(["rpm", "-qa", "--qf", "%{NAME} %{VERSION}-%{RELEASE}\n"])
        return re.findall(r"^(\S+) (\S+)$", listing.output, re.MULTILINE)

    def versions(self, name: str) -> list[str]:
        return self._list(name, ["-y"], None)

    def cached_versions(self, name: str, timeout: float) -> list[str]:
        with tempfile.TemporaryDirectory() as logs:
            options = ["--cacheonly", "--noplugins", "--setopt=*.skip_if_unavailable=True", f"--setopt=logdir={logs}"]
            return self._list(name, options, timeout)

    def _list(self, name: str, options: Sequence[str], timeout: float | None) -> list[str]:
        listing = self._run(self._tool("-q", "--color=never", *options, "list", "--showduplicates", name), timeout)
        found = re.findall(rf"^{re.escape(name)}\.\w+\s+(?:\d+:)?(\S+)", listing.output, re.MULTILINE)
        return sorted(set(found), key=numbers_in, reverse=True)

    def exact(self, name: str, version: str) -> str:
        return f"{name}-{version}"

    def held(self) -> set[str]:
        listing = self._run(self._versionlock("list")).output
        return set(re.findall(r"^(?:\d+:)?(\S+?)-(?:\d+:)?[^-\s]+-[^-\s]+$", listing, re.MULTILINE))

    def hold(self, names: Sequence[str], on: bool = True) -> None:
        if self.is_yum and not on:
            names = [f"*:{name}-[0-9]*" for name in names]
        self._must("change the version locks", self._versionlock("add" if on else "delete", *names))

    def _versionlock(self, *arguments: str) -> list[str]:
        offline = [] if self.is_yum else ["--disablerepo=*"]
        return self._tool("-q", *offline, "versionlock", *arguments)

    def require_stream(self, stream: str) -> None:
        self._must(f"find {stream}", self._tool("-y", "module", "info", stream))

    def enable_stream(self, stream: str) -> None:
        """Choose a module stream. That changes which packages are on offer, and none that is installed."""
        module = stream.partition(":")[0]
        self._must(f"reset the stream of {module}", self._tool("-y", "module", "reset", module))
        self._must(f"enable {stream}", self._tool("-y", "module", "enable", stream))

    def reset_stream(self, module: str) -> None:
        if re.search(r"^state *= *enabled", read(self.root / f"etc/dnf/modules.d/{module}.module"), re.MULTILINE):
            self._must(f"reset the stream of {module}", self._tool("-y", "--disablerepo=*", "module", "reset", module))

    def download(self, packages: Sequence[str], folder: Path, dependencies: bool = True) -> None:
        """Fetch packages, by default with all that they need on an empty system. dnf needs its `download` plugin."""
        if self.is_yum:
            empty = [f"--installroot={folder.parent}/root", "--releasever=7"]
            arguments = [*empty, "--downloadonly", f"--downloaddir={folder}", "install"]
        else:
            arguments = ["download", f"--destdir={folder}"]
            if dependencies:
                arguments += ["--resolve", "--alldeps"]
        self._must(f"download {' '.join(packages)}", self._tool("-y", *arguments, *packages))


def for_system(system: PackageSystem, root: Path = Path("/")) -> Manager:
    return (Apt if system["manager"] == "apt" else Rpm)(system, root)
