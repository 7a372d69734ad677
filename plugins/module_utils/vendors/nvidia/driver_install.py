"""Carry out a driver plan on the host."""

from __future__ import annotations

import platform
import re
import shutil
from pathlib import Path
from typing import Sequence

from ...common.errors import HostError
from ...common.files import ensure, read
from ...common.process import run, run_or_fail
from ...common.schema import DriverPlan
from ...fetch.download import obtain
from ...packages.guard import Preview, UnresolvableError, UnsafeTransactionError
from ...packages.managers import Apt, Rpm, for_system
from ...packages.mirrors import SYSTEM_CACHE
from ...probe.system import installed_kernels
from . import driver_build, driver_selection, driver_services, driver_state, repositories
from .driver_names import branch_of, branch_packages, driver_packages, removable
from .driver_preflight import UNINSTALLER
from .driver_selection import COMPANIONS, Companion
from .probe import module_version
from .smi_parsers import VERSION

_NOUVEAU = "etc/modprobe.d/gpufleet-nouveau.conf"
_PERSISTENCE = "etc/systemd/system/nvidia-persistenced.service"
_MODULES_AT_BOOT = "etc/modules-load.d/gpufleet-nvidia.conf"
_MARK = "# Written by gpufleet."
_FILES = {
    _NOUVEAU: f"{_MARK}\nblacklist nouveau\noptions nouveau modeset=0\n",
    # Ubuntu's own unit turns persistence mode off, and a runfile brings none.
    _PERSISTENCE: f"""{_MARK}
[Unit]
Description=NVIDIA Persistence Daemon

[Service]
Type=forking
ExecStart=/usr/bin/nvidia-persistenced --persistence-mode

[Install]
WantedBy=multi-user.target
""",
}
_INSTALLS_WITHOUT_LOADING = 550  # the first branch whose runfile has --skip-module-load


class Installer:
    def __init__(self, plan: DriverPlan, kernel: str | None, root: Path = Path("/")) -> None:
        self.plan, self.root = driver_selection.follow_record(plan, driver_state.read_record(root)), root
        self.manager = for_system(plan["system"], root)
        self.kernel = kernel or platform.release()

    def present(self) -> dict[str, str]:
        return driver_packages(self.manager.installed())

    def pending(self) -> list[str]:
        """List what differs from the plan, in words. It changes nothing."""
        if self.plan["action"] == "remove":
            names = (*self._written_files(), UNINSTALLER, driver_state.RECORD)
            files = [f"/{name}" for name in names if (self.root / name).exists()]
            return [f"remove {name}" for name in (*self._old_packages(), *files)]
        if self.plan.get("repair"):
            return self._pending_builds() + self._pending_starts()
        steps = [f"write /{name}" for name, text in self._files().items() if read(self.root / name) != text.strip()]
        if not steps and self.reboot_required() and self._waits_for_nouveau():
            return []
        if not self._is_installed():
            plan = self.plan
            steps.append(f"install driver {plan['branch']} ({plan['kernel_module']}) from {plan['source']}")
        else:
            if self._is_outdated():
                steps.append(f"update the driver to {self.plan['update_to']}")
            steps += [f"install {name}" for name in self._missing_support()]
            steps += self._pending_builds()
            steps += [f"hold {name}" for name in sorted(set(self.present()) - self.manager.held())]
            if not self.reboot_required():
                steps += self._pending_starts()
        steps += [f"install {COMPANIONS[key]}" for key in self._missing_companions()]
        if not steps and not self.is_finished():
            steps.append("record the driver")
        return steps

    def removal_refusals(self) -> list[str]:
        """Ask the guard whether the old driver may go. That needs no repository, so it is known before a drain."""
        if self.plan["action"] == "install" and (self.plan["runfile"] or self._is_installed()):
            return []
        try:
            self._check_removal()
        except UnsafeTransactionError as error:
            return [str(error)]
        except UnresolvableError:  # the run mends the package sources first, and asks again
            return []
        return []

    def install(self) -> None:
        repositories.prepare(self.manager)
        if self.plan.get("repair"):
            driver_build.install_tools(self.manager, [name for name in self._kernels() if not self._module(name)])
            self._start(self._build())
            return
        fresh = not self._is_installed()
        runfile = None
        if fresh and self.plan["runfile"]:
            runfile = obtain(self.plan["runfile"], self.root / SYSTEM_CACHE)
        elif fresh:
            self._check_packages()
            fresh = not self._is_installed()  # the archive's branch may be the one that is there
        repositories.need_dkms(self.manager)
        driver_build.install_tools(self.manager, self._kernels())
        if self._waits_for_nouveau():
            self._write_files()
            driver_state.write_record(self.root, self.plan, None, reboot=True)
            return
        if runfile:
            self._run_installer(runfile)
        elif fresh:
            self._install_packages()
        elif self._is_outdated():
            self._update_packages()
        version = self._build()
        self.manager.install(self._missing_support())
        for key in self._missing_companions():
            name, exact = driver_selection.companion(self.manager, COMPANIONS[key], self.plan[key], version)
            self._release([name])
            self._install_of_branch([exact])
        if names := sorted(self.present()):
            self.manager.hold(names)
        self._write_files()
        driver_services.enable(self._units())
        self._start(version)

    def remove(self) -> None:
        repositories.drop_duplicate(self.root)
        self._check_removal()
        driver_services.stop(self.root)
        driver_services.disable()
        if (self.root / UNINSTALLER).exists():
            run_or_fail("run NVIDIA's uninstaller", [self.root / UNINSTALLER, "--silent"])
        self._remove_packages()
        if isinstance(self.manager, Rpm):
            self.manager.reset_stream("nvidia-driver")
        repositories.pin_version(self.root, None)
        for name in (*self._written_files(), driver_state.RECORD):
            (self.root / name).unlink(missing_ok=True)
        driver_services.reload(self.root)
        if not any(name.startswith(("cuda-toolkit", "libcudnn")) for name in self.manager.installed()):
            repositories.remove(self.root)
        self._refresh_initramfs()

    def require_working(self) -> None:
        """Fail unless the services run and the kernel that boots next has a module.

        The install then counts as unfinished, so that the next run tries again and resumes the node.
        """
        record = driver_state.read_record(self.root) or self.plan  # the archive may have chosen the branch
        try:
            for kernel in self._kernels():
                if not driver_build.module_of(self.root, kernel, record["branch"], record["kernel_module"]):
                    raise HostError(f"kernel {kernel} has no module of driver {record['branch']}")
            self._load_extra_modules()
            driver_services.start(self.root, self._units())
        except HostError as error:
            driver_state.write_record(self.root, record, None, reboot=False)
            raise HostError(f"{error}\nThe node stays drained; mend that and run again") from None

    def reboot_required(self) -> bool:
        if self.plan["action"] == "remove":
            return driver_state.loaded(self.root, "nvidia")
        return bool((driver_state.read_record(self.root) or {}).get("reboot_pending"))

    def is_finished(self) -> bool:
        return self.plan["action"] == "remove" or bool((driver_state.read_record(self.root) or {}).get("version"))

    def _kernels(self) -> list[str]:
        """List the running kernel, and the newest one, which boots next."""
        return list(dict.fromkeys([self.kernel, *installed_kernels(self.root)[-1:]]))

    def _module(self, kernel: str) -> str | None:
        return driver_build.module_of(self.root, kernel, self.plan["branch"], self.plan["kernel_module"])

    def _units(self) -> list[str]:
        """List the services that must run. One that the admin has masked need not."""
        units = [driver_services.PERSISTENCE]
        if self.plan["fabric_manager"] or self.plan.get("has_switches"):
            units.append(driver_services.FABRIC_MANAGER)
        folder = self.root / "etc/systemd/system"
        return [unit for unit in units if (folder / f"{unit}.service").resolve() != Path("/dev/null")]

    def _files(self) -> dict[str, str]:
        """Return the files to write. An admin's own unit for the persistence daemon stays."""
        files = dict(_FILES)
        if modules := self.plan.get("modules"):
            files[_MODULES_AT_BOOT] = "\n".join([_MARK, *modules, ""])
        written = self._written_files()
        return {name: text for name, text in files.items() if name in written or not (self.root / name).exists()}

    def _written_files(self) -> list[str]:
        """List gpufleet's own files. A power cut can leave one empty."""
        paths = {name: self.root / name for name in (*_FILES, _MODULES_AT_BOOT)}
        return [name for name, path in paths.items() if path.is_file() and read(path)[: len(_MARK)] in (_MARK, "")]

    def _pending_builds(self) -> list[str]:
        return [f"build the module for {kernel}" for kernel in self._kernels() if not self._module(kernel)]

    def _pending_starts(self) -> list[str]:
        return [f"start {unit}" for unit in driver_services.failed(self.root) if unit in self._units()]

    def _missing_support(self) -> list[str]:
        """List the planned packages that are no part of the driver, and are not installed."""
        installed = self.manager.installed()
        return [name for name in self.plan.get("support", ()) if name not in installed]

    def _missing_companions(self) -> list[Companion]:
        planned = [key for key in COMPANIONS if self.plan.get(key)]
        if not planned:
            return []
        version = self._module(self.kernel)
        matching = {name for name, installed in self.present().items() if installed == version}
        return [key for key in planned if not matching & set(self.plan[key])]

    def _is_installed(self) -> bool:
        plan = self.plan
        if plan["runfile"]:
            return self._module(self.kernel) == str(re.findall(VERSION, plan["runfile"]["location"])[-1])
        installed = self.manager.installed()
        wanted = set(plan["packages"]) - set(plan.get("support", ()))
        built = driver_state.built_module(self.root, self.kernel)
        return (
            (wanted <= set(installed) or plan.get("formerly") in installed)
            and all(branch_of(version) == plan["branch"] for version in branch_packages(installed).values())
            and (built is None or built[1] == plan["kernel_module"])
        )

    def _is_outdated(self) -> bool:
        return "update_to" in self.plan and self._module(self.kernel) != self.plan["update_to"]

    def _waits_for_nouveau(self) -> bool:
        """Tell whether the runfile would fail: an old one loads its module, which it cannot while nouveau runs."""
        return (
            bool(self.plan["runfile"])
            and self.plan["branch"] < _INSTALLS_WITHOUT_LOADING
            and self.kernel == platform.release()
            and driver_state.loaded(self.root, "nouveau")
            and not self._is_installed()
        )

    def _check_packages(self) -> None:
        """Settle the branch, and check the new packages while the host still has its old driver."""
        old = self.present()
        try:
            self.plan = driver_selection.follow_archive(self.manager, self.plan)
            if old:
                driver_selection.check_successor(self.manager, self.plan)
                self._check_removal()
        except HostError as error:
            if old:
                raise HostError(f"driver {max(old.values())} stays: {error}") from None
            raise

    def _install_packages(self) -> None:
        if self._old_packages():
            driver_state.write_record(self.root, self.plan, None, reboot=False)
            self._remove_packages()
            self.plan = driver_selection.follow_archive(self.manager, self.plan)  # the old packages may have hidden it
        packages = driver_selection.select_packages(self.manager, self.plan)
        self._install_of_branch(packages)

    def _update_packages(self) -> None:
        """Move the packages to a later release of their branch in place, so that what depends on them stays."""
        version, names = self.plan["update_to"], sorted(self.present())
        offers = {name: driver_selection.at_version(self.manager, [name], version) for name in names}
        if not any(offer for name, offer in offers.items() if "dkms" in name):
            raise HostError(f"driver {version} is no longer on offer; refresh the package lists and run again")
        self._release(names)
        try:
            driver_selection.select_packages(self.manager, self.plan)
            self._install_of_branch([offer[1] for offer in offers.values() if offer])
        finally:
            if names := sorted(self.present()):
                self.manager.hold(names)

    def _install_of_branch(self, packages: Sequence[str]) -> None:
        def begin(preview: Preview) -> None:
            driver_selection.require_branch(self.plan, preview)
            driver_state.write_record(self.root, self.plan, None, reboot=False)

        self.manager.install(packages, removable(self._on_disk()), begin)

    def _on_disk(self) -> dict[str, str]:
        """Return the installed packages, with those that a failed build has left half installed."""
        if isinstance(self.manager, Apt):
            return {**self.manager.installed(), **self.manager.unfinished()}
        return self.manager.installed()

    def _old_packages(self) -> list[str]:
        packages = self._on_disk()
        pinning = [name for name in packages if name.startswith("nvidia-driver-pinning")]
        return sorted({*driver_packages(packages), *pinning})

    def _check_removal(self) -> None:
        if names := self._old_packages():
            self.manager.judge("remove", names, self.manager.preview("remove", names), removable(self._on_disk()))

    def _remove_packages(self) -> None:
        names = self._old_packages()
        self._release(names)
        self.manager.remove(names, removable(self._on_disk()))

    def _release(self, names: Sequence[str]) -> None:
        if held := sorted(set(names) & self.manager.held()):
            self.manager.hold(held, on=False)

    def _run_installer(self, runfile: Path) -> None:
        branch, module = self.plan["branch"], self.plan["kernel_module"]
        options = ["--silent", "--dkms", f"--kernel-name={self.kernel}"]
        if branch >= 560:
            options.append(f"--kernel-module-type={module}")
        elif module == "open":
            options.append("-m=kernel-open")
        # These let it install beside a loaded nouveau or older driver; the reboot then changes over.
        options.append("--no-nouveau-check")
        if branch >= _INSTALLS_WITHOUT_LOADING:
            options.append("--skip-module-load")
        driver_state.write_record(self.root, self.plan, None, reboot=False)
        driver_services.stop(self.root)
        run_or_fail("run NVIDIA's installer (see /var/log/nvidia-installer.log)", ["sh", runfile, *options])

    def _build(self) -> str:
        """Return the version of the running kernel's module."""
        branch, flavour = self.plan["branch"], self.plan["kernel_module"]
        versions = [driver_build.build(self.root, kernel, branch, flavour) for kernel in self._kernels()]
        return versions[0]

    def _write_files(self) -> None:
        files = self._files()
        changed = [name for name, text in files.items() if ensure(self.root / name, text)]
        if _MODULES_AT_BOOT not in files and _MODULES_AT_BOOT in self._written_files():
            (self.root / _MODULES_AT_BOOT).unlink(missing_ok=True)
        if _PERSISTENCE in changed:
            driver_services.reload(self.root)
        if _NOUVEAU in changed:
            self._refresh_initramfs()

    def _refresh_initramfs(self) -> None:
        for command in (["update-initramfs", "-u", "-k", "all"], ["dracut", "--force", "--regenerate-all"]):
            if shutil.which(command[0]):
                run_or_fail("rebuild the initramfs", command)
                return

    def _start(self, version: str) -> None:
        """Load the module where that disturbs nothing, start the services if it runs, and record the driver."""
        idle = not driver_state.loaded(self.root, "nvidia") and not driver_state.loaded(self.root, "nouveau")
        if idle and self.kernel == platform.release():
            run(["modprobe", "nvidia"], 120)
        text = read(self.root / "proc/driver/nvidia/version")
        running = module_version(text) == version and ("Open Kernel" in text) == (self.plan["kernel_module"] == "open")
        if running:
            self._load_extra_modules()
            # A repair leaves alone a service that the admin has stopped.
            units = self._units()
            if self.plan.get("repair"):
                units = [unit for unit in driver_services.failed(self.root) if unit in units]
            driver_services.start(self.root, units)
        driver_state.write_record(self.root, self.plan, version, reboot=not running)

    def _load_extra_modules(self) -> None:
        needs = {
            "ib_umad": "Fabric Manager needs it; install the kernel's extra modules, or DOCA-OFED",
            "nvidia-peermem": "it needs DOCA-OFED or MLNX_OFED, installed before the driver was built",
        }
        for module in self.plan.get("modules", ()):
            result = run(["modprobe", module], 120)
            if result.code != 0:
                raise HostError(f"cannot load the module {module}: {needs[module]}\n{result.tail()}")
