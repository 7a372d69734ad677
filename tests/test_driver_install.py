"""The commands for systems with no test host. Every program is a stand-in, and the root is a scratch folder."""

from contextlib import nullcontext

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.module_utils.extensions import swap
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch.delivery import Delivery
from ansible_collections.gpufleet.stack.plugins.module_utils.packages.managers import for_system
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors.nvidia import repositories, toolkit_packages
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors.nvidia.driver_install import driver_packages
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors.nvidia.driver_preflight import refusals
from package_host import FINGERPRINT, KERNEL, KEY
from support import facts, files


def test_rocky_with_nvswitches(machine):
    managers = (f"nvidia-fabricmanager.x86_64 {version}-1 x" for version in ("580.95.05", "580.105.08"))
    listing = "\n".join(["epel-release.noarch 9-7 x", *managers])
    machine.answer("rpm", f"read last <{machine.root}/web/done 2>&- && echo 'nvidia-driver 580.95.05-1.el9'; :")
    installs = f"*' -y install nvidia-open') echo >{machine.root}/web/done;;"
    machine.answer("dnf", f"case \"$*\" in *showdup*) echo '{listing}';; {installs} esac")
    installer = machine.installer("H100", "rocky9", "580.95.05", facts(nvswitches=4))
    installer.install()
    assert machine.ran(
        " -y install epel-release",
        f"install dkms gcc make python3-dnf-plugin-versionlock kernel-devel-{KERNEL}",
        "dnf -y module enable nvidia-driver:580-open",
        " -y install nvidia-open",
        " -y install nvidia-fabricmanager-580.95.05-1",
        "versionlock add nvidia-driver",
        "dracut --force --regenerate-all",
        "systemctl --no-reload enable nvidia-persistenced nvidia-fabricmanager",
    )
    assert (
        f"baseurl={machine.url}\nenabled=1\ngpgcheck=1"
        in (machine.root / "etc/yum.repos.d/gpufleet-nvidia.repo").read_text()
    )
    assert installer.reboot_required()


def test_centos_7_comes_from_its_vault(machine):
    files(machine.root, {"etc/yum.repos.d/CentOS-Base.repo": "[base]\nmirrorlist=gone\n"})
    listing = "for name; do :; done; echo $name.x86_64 3:550.54.15-1.el7; echo $name.x86_64 3:470.256.02-1.el7"
    machine.answer("yum", f'case "$*" in *showdup*) {listing};; esac')
    machine.installer("K80", "centos7", "470.256.02").install()
    assert "/7.9.2009/updates/$basearch" in (machine.root / "etc/yum.repos.d/gpufleet-vault.repo").read_text()
    assert machine.ran("nvidia-driver-latest-dkms-devel-470.256.02-1.el7 kmod-nvidia-latest-dkms-470.256.02-1.el7")
    assert all(
        "--disablerepo=base,updates,extras" in call
        for call in (machine.root / "calls").read_text().splitlines()
        if call.startswith("yum")
    )


def test_nvidias_apt_repository_pins_in_a_transaction_of_its_own(machine):
    machine.installer("5090", "debian13", "620.70.06").install()
    assert machine.ran(
        "apt-get update",
        f"linux-headers-{KERNEL}",
        "install nvidia-driver-pinning-620",
        "--allow-downgrades install nvidia-open",
    )


@pytest.mark.parametrize(
    ("simulation", "cause"),
    [
        ("Inst nvidia-dkms-535-server (535.274.02-0ubuntu0 Ubuntu [amd64])", "branch 470 would bring nvidia-dkms-535"),
        ("Inst linux-image-6.8.0-1-nvidia (6.8.0-1.1 Ubuntu [amd64])", "would also install the kernel"),
        ("Remv slurmd [23.11]", "would remove slurmd"),
    ],
)
def test_a_transaction_with_surprises_is_not_run(machine, simulation, cause):
    machine.answer("apt-get", f"case \"$*\" in *--simulate*headless*) echo '{simulation}';; esac")
    with pytest.raises(HostError, match=cause):
        machine.installer("K80", "ubuntu22.04", None).install()
    assert not [name for name in machine.changed("install") if name.startswith("nvidia")]


@pytest.mark.parametrize(
    ("offered", "brings", "cause"),
    [(False, "580", "not in the host's repositories"), (True, "595", "would bring nvidia-dkms"), (True, "580", None)],
)
def test_the_old_driver_goes_only_for_a_successor_that_is_right(machine, offered, brings, cause):
    machine.answer("dpkg-query", "echo 'installed nvidia-dkms-535-server 535.183.01-0ubuntu1'")
    machine.answer("apt-mark", "echo nvidia-dkms-535-server")
    machine.answer("apt-cache", 'echo "$2 | 580.95.05-0ubuntu1 | archive"' * offered)
    added = f"Inst nvidia-dkms ({brings}.95.05-0ubuntu1 Ubuntu [amd64])"
    machine.answer("apt-get", f"case \"$*\" in *headless*) echo '{added}'; exit {0 if offered else 100};; esac")
    installer = machine.installer("P40", "ubuntu22.04", "580.95.05", facts("ok"), change=True)
    with pytest.raises(HostError, match=rf"driver 535\.183\.01 stays.*{cause}") if cause else nullcontext():
        installer.install()
    change = (
        "unhold nvidia-dkms-535-server",
        "--no-remove --allow-change-held-packages purge nvidia-dkms-535-server",
        "install nvidia-headless-580-server nvidia-utils-580-server",
    )
    assert (machine.ran(change[1]), machine.ran(*change)) == (not cause, not cause)


def test_packages_that_leave_no_module_are_a_failure(machine):
    with pytest.raises(HostError, match=f"no proprietary module of branch 580 was built for kernel {KERNEL}"):
        machine.installer("P40", "ubuntu24.04", None).install()


def test_the_kernel_that_boots_next_needs_the_module_too(machine):
    files(machine.root, {"boot/vmlinuz-5.14.0-9": "", "boot/vmlinuz-5.14.0-10": ""})
    with pytest.raises(HostError, match=r"for kernel 5\.14\.0-10; do not reboot"):
        machine.installer("P40", "ubuntu24.04", "580.95.05").install()


@pytest.mark.parametrize(
    ("version", "flags"),
    [
        ("580.95.05", "--kernel-module-type=open --no-nouveau-check --skip-module-load"),
        ("550.54.14", "-m=kernel-open --no-nouveau-check --skip-module-load"),
        ("535.183.01", "-m=kernel-open --no-nouveau-check"),  # its installer rejects --skip-module-load
    ],
)
def test_a_runfile(machine, version, flags):
    runfile = f"NVIDIA-Linux-x86_64-{version}.run"
    installer = machine.installer(
        "A100", "debian12", None, runfile=str(machine.root / "bin" / runfile), kernel_module="open"
    )
    machine.answer(
        runfile, f"printf '#!/bin/sh\\necho version: {version}; echo license: GPL' >{machine.root}/bin/modinfo"
    )
    installer.install()
    assert machine.ran(f"--silent --dkms --kernel-name={KERNEL} {flags}")


def test_only_the_catalogues_key_is_trusted(machine):
    repository = {"url": machine.url, "key": "key.pub", "fingerprint": FINGERPRINT}
    assert repositories.signing_key(repository) == KEY
    with pytest.raises(HostError, match="do not trust"):
        repositories.signing_key(repository | {"fingerprint": "0" * 40})
    files(machine.root, {"web/key.pub": KEY + KEY})
    with pytest.raises(HostError, match="do not trust"):
        repositories.signing_key(repository)


def test_components_are_added_to_the_hosts_own_mirror_with_its_key(tmp_path):
    stanza = "Types: deb\nURIs: http://mirror.example/debian\nSuites: bookworm\nComponents: main contrib\n"
    stanza += "Signed-By: /k.gpg\n"
    files(
        tmp_path,
        {"etc/apt/sources.list.d/a.sources": stanza, "etc/apt/sources.list": "deb http://x.example tools main"},
    )
    added = repositories.missing_components(tmp_path, {"bookworm"}, ["contrib", "non-free"])
    assert added == "deb [signed-by=/k.gpg] http://mirror.example/debian bookworm non-free\n"


def test_secure_boot_passes_with_an_enrolled_key(machine):
    variable = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
    files(machine.root, {variable: b"\x06\0\0\0\x01", "var/lib/dkms/mok.pub": ""})
    for said, count in (("is not enrolled", 1), ("is already enrolled", 0)):
        machine.answer("mokutil", f"echo $2 {said}")
        assert len(list(refusals(machine.root, "distribution", [], False))) == count


def test_only_the_drivers_own_packages_are_held_or_removed():
    others = {
        "nvidia-container-toolkit": "1.17.4-1",
        "cuda-toolkit-12-4": "12.4.1-1",
        "firmware-nvidia-graphics": "20250410-2",
    }
    assert driver_packages({"libcuda1": "535.261.03-1", **others}) == {"libcuda1": "535.261.03"}


def test_toolkit_packages_never_bring_a_driver(machine):
    manager = for_system({"manager": "apt", "repository": None, "components": []}, machine.root)
    assert toolkit_packages.converge(manager, ["cuda-toolkit-12-4"], True, False, Delivery()) == ["cuda-toolkit-12-4"]
    assert machine.ran("--allow-downgrades install cuda-toolkit-12-4")
    machine.answer("apt-get", "echo 'Inst libcuda1 (550.54.15-1 NVIDIA [amd64])'")
    with pytest.raises(HostError, match="would bring the driver package libcuda1"):
        toolkit_packages.converge(manager, ["cuda-toolkit-12-4"], True, False, Delivery())
    machine.answer("dpkg-query", "echo 'installed libcudnn9-cuda-12 9.10.2.21-1'")
    assert toolkit_packages.converge(manager, ["libcudnn9-cuda-12=9.10.2.*"], True, False, Delivery()) == []


def test_swap_is_removed_after_use_and_after_a_failure(machine):
    path = machine.root / "swap"
    for tool in ("dd", "mkswap", "swapon", "swapoff"):
        machine.answer(tool)
    swap.add(path, 1)
    swap.remove(path, files(machine.root, {"proc/swaps": f"Filename Type\n{path} file\n"}))
    assert (machine.ran(f"swapon {path}", f"swapoff {path}"), path.exists()) == (True, False)
    machine.answer("swapon", "exit 1")
    with pytest.raises(HostError, match="turn the swap file on"):
        swap.add(path, 1)
    assert not path.exists()


def test_an_old_runfile_waits_for_a_reboot_while_nouveau_has_the_card(machine):
    runfile = "NVIDIA-Linux-x86_64-470.256.02.run"
    machine.answer(runfile, "exit 1")
    files(machine.root, {"proc/modules": "nouveau 2433024 0 - Live\n", "proc/sys/kernel/random/boot_id": "first"})
    installer = machine.installer("K80", "debian12", None, kernel=None, runfile=str(machine.root / "bin" / runfile))
    installer.install()
    assert "blacklist nouveau" in (machine.root / "etc/modprobe.d/gpufleet-nouveau.conf").read_text()
    assert (machine.calls(runfile), installer.reboot_required(), installer.pending()) == ([], True, [])
    files(machine.root, {"proc/modules": "", "proc/sys/kernel/random/boot_id": "second"})
    assert installer.pending() == ["install driver 470 (proprietary) from runfile"]


@pytest.mark.parametrize(
    ("gpus", "wish", "module", "package"),
    [
        ("B200,B200", {}, "ib_umad", "infiniband-diags"),
        ("H100", {"source": "nvidia", "peermem": True, "imex": True}, "nvidia-peermem", "nvidia-imex=580.95.05-1"),
    ],
)
def test_modules_for_the_fabric_are_loaded_now_and_at_boot(machine, gpus, wish, module, package):
    machine.offers_debs("nvidia-fabricmanager 580.95.05-1", "nvidia-imex 580.105.08-1", "nvidia-imex 580.95.05-1")
    machine.runs_driver("580.95.05", "open")
    machine.installer(gpus, "ubuntu24.04", "580.95.05", **wish).install()
    assert package in machine.changed("install")
    assert machine.ran(f"modprobe {module}", "systemctl start nvidia-persistenced")
    assert module in (machine.root / "etc/modules-load.d/gpufleet-nvidia.conf").read_text().splitlines()


def test_a_failed_build_is_reported_by_its_cause(machine):
    log = "/var/lib/dkms/nvidia/535.309.01/build/make.log"
    files(machine.root, {log[1:]: "nv.c:12:3: error: implicit declaration of function 'follow_pfn'\n"})
    said = f"Error! Bad return status for module build on kernel: 6.12.1\nConsult {log} for more information.\n"
    said += "nvidia-persistenced[812]: Failed to query NVIDIA devices.\n" * 30
    machine.replies("apt-get", {"*--simulate*": "", "*linux-headers*": (said, 100)})  # new headers start a build
    with pytest.raises(HostError, match=r"(?s)/var/log/apt/term\.log.*Error! Bad return status.*follow_pfn") as failure:
        machine.installer("P40", "debian12", None).install()
    assert "no longer published" not in str(failure.value)


def test_headers_that_are_gone_are_named_as_the_cause(machine):
    machine.replies("apt-get", {"*linux-headers*": (f"E: Unable to locate package linux-headers-{KERNEL}", 100)})
    with pytest.raises(HostError, match=r"(?s)Unable to locate.*no longer published"):
        machine.installer("P40", "debian12", None).install()


@pytest.mark.parametrize(
    ("system", "key"), [("ubuntu", "/var/lib/shim-signed/mok/MOK.der"), ("debian", "/var/lib/dkms/mok.pub")]
)
def test_secure_boot_names_the_key_that_dkms_signs_with(machine, system, key):
    variable = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
    files(machine.root, {variable: b"\x06\0\0\0\x01", "etc/os-release": f"ID={system}\n"})
    (reason,) = refusals(machine.root, "distribution", [], False)
    assert f"mokutil --import {key}" in reason


@pytest.mark.parametrize(
    ("mark", "source", "refused"), [(b"VF", "distribution", True), (b"VF", "runfile", False), (b"P2P", "nvidia", False)]
)
def test_a_vgpu_takes_only_its_guest_driver(machine, mark, source, refused):
    config = bytearray(256)
    config[0x34], config[0x60:0x62] = 0x60, b"\x01\xd0"  # power management, and then the vendor's capability
    config[0xD0 : 0xD3 + len(mark)] = b"\x09\x00\x1b" + mark
    files(machine.root / "sys/bus/pci/devices/0000:00:05.0", {"vendor": "0x10de\n", "config": bytes(config)})
    assert any("vGPU" in reason for reason in refusals(machine.root, source, [], False)) == refused
