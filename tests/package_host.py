"""A host whose programs give set answers, and whose root is a scratch folder.

It shows what gpufleet asks of a package manager, and what it makes of an answer. How the real ones resolve a request is
for the scenarios `apt`, `dnf`, `debian` and `driver`.
"""

import json
import re
import shutil
from shlex import quote

from ansible_collections.gpufleet.stack.plugins.module_utils.vendors.nvidia.driver_install import Installer
from ansible_collections.gpufleet.stack.plugins.plugin_utils.vendors.nvidia.driver_plan import (
    DriverOptions,
    plan_driver,
)
from support import CATALOGUE, facts, files, host, program

KEY = """-----BEGIN PGP PUBLIC KEY BLOCK-----

mDMEay5DlhYJKwYBBAHaRw8BAQdAwUoeJDuDG4yJT9ilC2b9Nn0Lqi0hNwioXQy2
2bajkJi0F3Rlc3QgPHRlc3RAZXhhbXBsZS5vcmc+iJAEExYIADgWIQRa7HDRv3qB
8+6eo0cBDcp6Taw3zwUCay5DlgIbAwULCQgHAgYVCgkICwIEFgIDAQIeAQIXgAAK
CRABDcp6Taw3z26TAQDQqOWzCLOC3zbWRlRJqByslXhCYO+W9/sgirls2Ij1zQD/
Tn/Z6YYiHmIpicoy+mdwGno/20i3eixAKI02nqdg7Qo=
=V0C+
-----END PGP PUBLIC KEY BLOCK-----
"""
FINGERPRINT = "5AEC70D1BF7A81F3EE9EA347010DCA7A4DAC37CF"
KERNEL = "5.14.0-1"
RECORD = "var/lib/gpufleet/driver.json"
_TOOLS = "apt-get apt-cache apt-mark dpkg-query dnf yum rpm dkms systemctl dracut mokutil modprobe"


class Machine:
    def __init__(self, root, url):
        self.root, self.url = root, url
        for tool in _TOOLS.split():
            self.answer(tool)
        (root / "bin/sh").symlink_to(shutil.which("sh"))
        files(root, {f"lib/modules/{KERNEL}/extra/nvidia.ko.xz": "", "calls": ""})

    def answer(self, tool, body=""):
        program(self.root, f"bin/{tool}", f'echo "{tool} $*" >>{self.root}/calls\n{body}')

    def replies(self, tool, by_pattern):
        """Answer by the first pattern that the arguments match. A reply is its text, or that and an exit code."""
        cases = []
        for pattern, reply in by_pattern.items():
            text, code = (reply, 0) if isinstance(reply, str) else reply
            glob = "*".join(quote(part) for part in pattern.split("*"))
            cases.append(f"{glob}) printf '%s\\n' {quote(text)}; exit {code};;")
        self.answer(tool, "\n".join(['case "$*" in', *cases, "esac"]))

    def has_debs(self, *packages):
        self.replies("dpkg-query", {"*": "\n".join(f"installed {package}" for package in packages)})

    def offers_debs(self, *packages):
        rows = [
            f"{name} | {version} | http://mirror stable/main amd64 Packages"
            for name, version in map(str.split, packages)
        ]
        self.replies("apt-cache", {"madison*": "\n".join(rows)})

    def has_rpms(self, *packages):
        self.replies("rpm", {"*": "\n".join(packages)})

    def has_record(self, version, source="distribution", module="proprietary"):
        record = {"format": 1, "source": source, "branch": int(version[:3]), "kernel_module": module}
        files(self.root, {RECORD: json.dumps({**record, "version": version, "reboot_after": None})})

    def has_module(self, version, flavour="proprietary"):
        licence = "Dual MIT/GPL" if flavour == "open" else "NVIDIA"
        self.answer("modinfo", f"echo 'version: {version}'; echo 'license: {licence}'" if version else "")

    def runs_driver(self, version, flavour="proprietary"):
        kind = "Open Kernel Module for x86_64" if flavour == "open" else "x86_64 Kernel Module"
        loaded = f"NVRM version: NVIDIA UNIX {kind}  {version}  Release Build\n"
        files(self.root, {"proc/driver/nvidia/version": loaded, "run/systemd/system/.keep": ""})

    def installer(self, gpus, os, builds, probed=None, kernel=KERNEL, **wish):
        """Plan for these GPUs and this system. Every module file has the version `builds`."""
        plan = plan_driver(host(*gpus.split(","), os=os), probed or facts(), DriverOptions(**wish), CATALOGUE)
        assert plan["action"] in ("install", "remove"), plan
        if plan["system"]["repository"]:
            plan["system"]["repository"].update(url=self.url, key="key.pub", fingerprint=FINGERPRINT)
        self.has_module(builds, plan["kernel_module"])
        return Installer(plan, kernel, self.root)

    def calls(self, containing=""):
        return [call for call in (self.root / "calls").read_text().splitlines() if containing in call]

    def ran(self, *expected):
        """Tell whether commands that end so ran, in this order."""
        calls = iter(self.calls())
        return all(any(call.endswith(ending) for call in calls) for ending in expected)

    def changed(self, verbs):
        """List the packages that were named to `install`, `purge` or `remove`, previews aside."""
        real = [call for call in self.calls() if not re.search("--simulate|--assumeno", call)]
        named = [re.match(rf"(?:apt-get|dnf|yum) .*?(?<= )(?:{verbs}) (.*)", call) for call in real]
        return [name for found in named if found for name in found[1].split()]


def dnf_listing(*packages):
    """Answer `dnf list`. DKMS is always on offer."""
    rows = [f"{name}.x86_64  {version}  repo" for name, version in map(str.split, ["dkms 3.2.1-1.el9", *packages])]
    return {"* list --showduplicates *": "\n".join(["Available Packages", *rows])}


def dnf_table(sections, before=""):
    """Answer `dnf --assumeno`, which ends with status 1 after its table."""
    lines = [f"{before}Dependencies resolved.", "=" * 80, " Package   Arch   Version   Repository   Size", "=" * 80]
    for heading, packages in sections.items():
        lines += [
            f"{heading}:",
            *(f" {name}  x86_64  {version}  repo  1.0 M" for name, version in map(str.split, packages)),
        ]
    return "\n".join([*lines, "", "Transaction Summary", "=" * 80, "Operation aborted."]), 1
