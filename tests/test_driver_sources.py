"""The repositories that a driver comes from, the branch that they give, and the headers for its module."""

import json

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.module_utils.packages.managers import for_system
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors.nvidia import offline_repo, repositories
from package_host import RECORD, dnf_listing
from support import facts, files

DEBIAN = ("nvidia-kernel-dkms", "libcuda1", "nvidia-smi", "libnvidia-cfg1", "nvidia-persistenced")
KEYRING = "usr/share/keyrings/cuda-archive-keyring.gpg"
OWN_LIST = "etc/apt/sources.list.d/gpufleet-nvidia.list"


def test_nvidias_pinning_package_comes_first_on_debian_12(machine):
    machine.installer("5090", "debian12", "580.95.05").install()
    assert machine.ran("install nvidia-driver-pinning-580", "install nvidia-open-580")


@pytest.mark.parametrize(("libraries", "pinned"), [("535.309.01-0+deb12u1", True), ("535.261.03-1+b1", False)])
def test_debians_libraries_stay_at_the_release_of_its_open_module(machine, libraries, pinned):
    offers = {"nvidia-open-kernel-dkms": "535.261.03-1", "nvidia-persistenced": "535.171.04-1"}
    row = "{} | {} | http://mirror stable/main amd64 Packages"
    machine.replies(
        "apt-cache", {f"madison*{name}": row.format(name, offers.get(name, libraries)) for name in (*offers, *DEBIAN)}
    )
    machine.installer("T4", "debian12", "535.261.03", kernel_module="open").install()
    pin = machine.root / "etc/apt/preferences.d/gpufleet-driver"
    assert (pin.exists() and "Pin: version 535.261.03-*" in pin.read_text()) == pinned


def test_a_branch_without_a_pinning_package_gets_a_pin_until_it_is_removed(machine):
    machine.offers_debs("nvidia-open-570 570.211.01-1", "nvidia-open-570 570.86.15-1")
    machine.installer("5090", "debian12", "570.211.01", branch=570).install()
    pin = machine.root / "etc/apt/preferences.d/gpufleet-driver"
    assert "Pin: version 570.211.01-*\nPin-Priority: 1000" in pin.read_text()
    machine.installer("5090", "debian12", None, facts("ok"), state="absent", change=True).remove()
    assert not pin.exists()


def test_rhel_10_has_no_streams_so_the_branch_is_asked_for_as_a_version(machine):
    offered = (f"nvidia-open 3:{version}-1.el10" for version in ("580.95.05", "580.105.08", "620.70.06"))
    machine.replies("dnf", dnf_listing(*offered))
    machine.installer("H100", "rocky10", "580.105.08").install()
    (*_, call) = machine.calls("install nvidia-open-580.105.08-1.el10")
    assert "--exclude=*nvidia*-620." in call
    assert machine.calls(" module ") == []


@pytest.mark.parametrize(
    ("gpu", "os", "brought", "package"),
    [
        ("P40", "debian12", "nvidia-kernel-dkms (550.163.01-2", "nvidia-kernel-dkms"),
        ("P40", "ubuntu20.04", "nvidia-dkms-580-server (580.95.05-0ubuntu1", "nvidia-headless-580-server"),
    ],
)
def test_the_archive_says_which_branch_it_holds(machine, gpu, os, brought, package):
    version = brought.partition("(")[2].partition("-")[0]
    machine.replies("apt-get", {"*--simulate*nvidia*": f"Inst {brought} Archive [amd64])"})
    machine.installer(gpu, os, version).install()
    assert package in machine.changed("install")
    assert json.loads((machine.root / RECORD).read_text())["branch"] == int(version[:3])


@pytest.mark.parametrize(("version", "wish"), [("595.71.05", {}), ("550.163.01", {"branch": 535})])
def test_a_moved_archive_is_not_followed_past_the_gpu_or_a_named_branch(machine, version, wish):
    machine.replies("apt-get", {"*--simulate*nvidia*": f"Inst nvidia-kernel-dkms ({version}-1 Debian [amd64])"})
    with pytest.raises(HostError, match=f"branch 535 would bring nvidia-kernel-dkms {version}"):
        machine.installer("P40", "debian12", version, **wish).install()
    assert machine.changed("install") == []


@pytest.mark.parametrize("recorded", [True, False])
def test_a_driver_that_is_the_moved_archives_already_is_not_removed(machine, recorded):
    """With `recorded`, this is the second look of a run that installs and then reboots."""
    packages = [f"{name} 550.163.01-2" for name in DEBIAN]
    machine.has_debs(*packages)
    machine.offers_debs(*packages)
    if recorded:
        machine.has_record("550.163.01")
    installer = machine.installer("P40", "debian12", "550.163.01", change=True)
    assert any("install driver" in step for step in installer.pending()) != recorded
    installer.install()
    assert machine.changed("purge") == []


def test_nvidias_keyring_package_may_come_later(machine):
    installer = machine.installer("5090", "debian12", "580.95.05")
    repositories.prepare(installer.manager)
    theirs = f"deb [signed-by=/{KEYRING}] {machine.url}/ /\n"
    assert (machine.root / OWN_LIST).read_text() == theirs  # apt refuses two keys for one source
    files(machine.root, {"etc/apt/sources.list.d/cuda.list": theirs, "var/lib/dpkg/info/cuda-keyring.list": ""})
    repositories.prepare(installer.manager)
    assert not (machine.root / OWN_LIST).exists()
    repositories.remove(machine.root)
    assert (machine.root / KEYRING).exists()


def test_a_list_of_release_0_4_gives_way_to_the_keyring_package(machine):
    own = f"deb [signed-by=/etc/apt/keyrings/gpufleet-nvidia.asc] {machine.url}/ /\n"
    theirs = f"deb [signed-by=/{KEYRING}] {machine.url}/ /\n"
    files(machine.root, {OWN_LIST: own, "etc/apt/sources.list.d/cuda.list": theirs})
    repositories.prepare(machine.installer("5090", "debian12", None).manager)
    assert not (machine.root / OWN_LIST).exists()


def test_a_keyring_that_someone_else_wrote_is_neither_trusted_nor_touched(machine):
    files(machine.root, {KEYRING: "theirs"})
    repositories.prepare(machine.installer("5090", "debian12", None).manager)
    assert KEYRING not in (machine.root / OWN_LIST).read_text()
    repositories.remove(machine.root)
    assert (machine.root / KEYRING).read_text() == "theirs"


@pytest.mark.parametrize("name", ["cuda-rhel9-x86_64", "crb", "powertools", "codeready-builder-for-rhel-9-x86_64-rpms"])
def test_a_disabled_repository_is_enabled_for_gpufleets_calls_alone(machine, name):
    url = machine.url if name.startswith("cuda") else "http://mirror/builder"
    text = f"[{name}]\nbaseurl={url}\nenabled=0\n"
    files(machine.root, {"etc/yum.repos.d/site.repo": text})
    machine.replies("dnf", dnf_listing())
    machine.installer("P40", "rocky9", "580.95.05").install()
    calls = machine.calls("module enable") + machine.calls("install cuda-drivers")
    assert {f"--enablerepo={name} " in call for call in calls} == {True}
    assert (machine.root / "etc/yum.repos.d/site.repo").read_text() == text


def test_removal_resets_the_stream(machine):
    files(machine.root, {"etc/dnf/modules.d/nvidia-driver.module": "[nvidia-driver]\nstream=570-dkms\nstate=enabled\n"})
    machine.installer("P40", "rocky9", None, facts("ok"), state="absent", change=True).remove()
    assert machine.ran("module reset nvidia-driver")


@pytest.mark.parametrize(
    ("kernel", "headers"),
    [
        ("5.14.0-611.5.1.el9_7.x86_64", "kernel-devel-5.14.0-611.5.1.el9_7.x86_64"),
        ("5.14.0-611.5.1.el9_7.aarch64+64k", "kernel-64k-devel-5.14.0-611.5.1.el9_7.aarch64"),
        ("5.15.0-302.167.6.el9uek.x86_64", "kernel-uek-devel-5.15.0-302.167.6.el9uek.x86_64"),
        ("6.1.120-1.el9.elrepo.x86_64", "kernel-lt-devel-6.1.120-1.el9.elrepo.x86_64"),
        ("6.19.5-1.el9.elrepo.x86_64", "kernel-ml-devel-6.19.5-1.el9.elrepo.x86_64"),
        ("6.12.40-63.114.amzn2023.x86_64", "kernel6.12-devel-6.12.40-63.114.amzn2023.x86_64"),
    ],
)
def test_each_kind_of_kernel_has_its_own_headers(machine, kernel, headers):
    files(machine.root, {f"lib/modules/{kernel}/extra/nvidia.ko.xz": ""})
    machine.replies(
        "dnf", dnf_listing("kernel-lt-devel 6.1.120-1.el9.elrepo", "kernel6.12-devel 1:6.12.40-63.114.amzn2023")
    )
    machine.installer("H100", "rocky9", "580.95.05", kernel=kernel).install()
    assert headers in machine.changed("install")


def test_a_pack_of_headers_holds_what_dkms_needs_on_a_host_and_no_kernel(machine):
    kernel, folder = "5.14.0-611.5.1.el9_7.x86_64", machine.root / "pack"
    files(machine.root, {"etc/pki/rpm-gpg/key": ""})
    machine.answer("createrepo_c")
    machine.replies("dnf", dnf_listing("kernel-devel-matched 5.14.0-611.5.1.el9_7"))
    manager = for_system({"manager": "dnf", "os": "rocky9"}, machine.root)
    offline_repo.pack_rpms(manager, offline_repo.wanted(manager, {"kernel": kernel}), kernel, folder)
    assert machine.ran(
        f"--alldeps kernel-devel-{kernel}", f"--destdir={folder} kernel-devel-matched-5.14.0-611.5.1.el9_7"
    )
