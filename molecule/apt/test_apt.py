"""The hosts are the cases of inventory.yml. The tests run in this order, and later ones go on from earlier ones."""

import pytest
from lab import as_root
from package_rig import (
    assert_driver,
    assert_unharmed,
    beginning,
    converge,
    driver_versions,
    hosts,
    modules,
    names,
    packages,
    publish_patch_release,
    reboot,
    refused,
    succeeded,
)
from posing import commands

TOOLKIT = {"cuda-toolkit-12-8", "libcudnn9-cuda-12", "libcudnn9-dev-cuda-12"}
KEPT_BY_CUDA = [("all-of-cuda", "cuda-runtime-12-8"), ("ubuntu-cuda", "nvidia-cuda-toolkit")]
RUN_TWICE = ["held-kernel", "no-headers", "b200", "hgx-570", "old-branch"]


def kernels(host):
    return [hosts()[host]["nvidia_driver_kernel"]]


def holds(host):
    return set(as_root(host, "apt-mark showhold").split())


def assert_driver_as_it_began(host):
    assert driver_versions(packages(host)) == driver_versions(beginning(host))
    assert modules(host)[kernels(host)[0]][0] == "580.95.05"


@pytest.fixture(scope="module")
def first():
    return converge([host for host in hosts() if host != "toolkit"])


@pytest.mark.parametrize("host", ["behind", "held-kernel", "hwe", "cloud", "no-headers"])
def test_a_driver_brings_no_kernel_to_a_host_that_is_an_update_behind(first, host):
    succeeded(first[host])
    assert_unharmed(host)
    assert modules(host)[kernels(host)[0]] == ("580.95.05", "open")


def test_the_next_kernel_will_come_with_its_headers(first):
    upgrade = as_root("no-headers", "apt-get --simulate dist-upgrade")
    assert "Inst linux-image-6.8.0-90-generic" in upgrade
    assert "linux-headers-generic" in names("no-headers")


@pytest.mark.parametrize(("host", "flavour"), [("resolute", "open"), ("resolute-p40", "proprietary")])
def test_ubuntu_26_04_gets_a_driver(first, host, flavour):
    succeeded(first[host])
    version, built = modules(host)[kernels(host)[0]]
    assert built == flavour
    assert version in (["580.95.05"] if host == "resolute-p40" else ["580.95.05", "595.58.03"])


@pytest.mark.parametrize("host", ["blackwell", "ubuntu-nvidia"])
def test_nvidias_repository_is_pinned_to_the_branch(first, host):
    succeeded(first[host])
    assert_driver(host, "580.95.05", "open", kernels(host))
    assert "nvidia-driver-pinning-580" in names(host)


def test_a_branch_from_before_the_pinning_packages_installs_on_debian(first):
    succeeded(first["hgx-570"])
    assert_driver("hgx-570", "570.172.08", "open", kernels("hgx-570"))
    assert "nvidia-fabricmanager-570" in names("hgx-570")


def test_b200_gets_what_fabric_manager_needs(first):
    succeeded(first["b200"])
    assert {"nvidia-fabricmanager", "nvlsm", "infiniband-diags"} <= names("b200")
    assert "ib_umad" in as_root("b200", "cat /etc/modules-load.d/*").split()


@pytest.mark.parametrize(("host", "dependent"), KEPT_BY_CUDA)
def test_a_change_of_branch_that_would_take_other_software_is_refused(first, host, dependent):
    assert_unharmed(host)
    assert dependent in refused(first[host])
    assert_driver_as_it_began(host)


def test_a_change_of_branch_leaves_the_toolkits(first):
    succeeded(first["old-branch"])
    assert_driver("old-branch", "595.58.03", "open", kernels("old-branch"))
    assert_unharmed("old-branch")


@pytest.fixture(scope="module")
def second(first):
    return converge(RUN_TWICE)


@pytest.mark.parametrize("host", RUN_TWICE)
def test_a_second_run_changes_nothing(second, host):
    assert not succeeded(second[host]).changed


def test_apt_still_works_once_nvidias_keyring_is_installed(first):
    succeeded(first["ubuntu-nvidia"])
    as_root("ubuntu-nvidia", commands("ubuntu24.04") + "add_nvidia")
    succeeded(converge(["ubuntu-nvidia"], nvidia_driver_change=True, nvidia_driver_branch=595)["ubuntu-nvidia"])
    assert_driver("ubuntu-nvidia", "595.58.03", "open", kernels("ubuntu-nvidia"))
    assert "W:" not in as_root("ubuntu-nvidia", "apt-get update 2>&1")


@pytest.fixture(scope="module")
def later(first):
    """Reboot the hosts, let a patch release be published, and refresh apt's lists as its timer does."""
    chosen = [host for host in ("behind", "blackwell") if not first[host].failed]
    publish_patch_release()
    for host in chosen:
        reboot(host)
        as_root(host, "apt-get update")
    return converge(chosen)


@pytest.mark.parametrize("host", ["behind", "blackwell"])
def test_a_held_driver_stays_and_its_patch_release_is_named(later, host):
    assert not succeeded(later[host]).changed
    assert "580.105.08" in later[host].said
    upgrade = as_root(host, "apt-get --simulate dist-upgrade")
    assert not [line for line in upgrade.splitlines() if line.startswith(("Inst", "Remv")) and "nvidia" in line]


@pytest.fixture(scope="module")
def removal(first):
    chosen = ["held-kernel", "blackwell", "hgx-570", "ubuntu-nvidia", "old-branch", "all-of-cuda", "ubuntu-cuda"]
    return converge(chosen, nvidia_driver_state="absent")


@pytest.mark.parametrize("host", ["held-kernel", "blackwell", "hgx-570", "ubuntu-nvidia", "old-branch"])
def test_absent_leaves_no_package_module_pin_or_hold_of_the_driver(first, removal, host):
    succeeded(first[host])
    succeeded(removal[host])
    assert (driver_versions(packages(host)), modules(host)) == ({}, {})
    own = {"linux-generic", "linux-image-generic", "linux-headers-generic"} if host == "held-kernel" else set()
    assert holds(host) == own
    # The package sources stay where a toolkit may still need them.
    kept = ["/etc/apt/sources.list.d/gpufleet-components.list"] if host == "old-branch" else []
    assert as_root(host, "find /etc -name '*gpufleet*' -o -name nvidia-driver-pin").split() == kept
    assert "W:" not in as_root(host, "apt-get update 2>&1")


@pytest.mark.parametrize(("host", "dependent"), KEPT_BY_CUDA)
def test_absent_that_would_take_other_software_is_refused(removal, host, dependent):
    assert dependent in refused(removal[host])
    assert_driver_as_it_began(host)


def test_toolkit_packages_come_and_go_without_a_driver():
    assert succeeded(converge(["toolkit"], "cuda_toolkit", "cudnn")["toolkit"]).changed
    assert names("toolkit") >= TOOLKIT
    assert not driver_versions(packages("toolkit"))
    absent = {"cuda_toolkit_state": "absent", "cudnn_state": "absent"}
    succeeded(converge(["toolkit"], "cudnn", "cuda_toolkit", **absent)["toolkit"])
    assert not names("toolkit") & TOOLKIT


def test_removing_a_toolkit_that_other_software_needs_is_refused():
    variables = {"cuda_toolkit_versions": ["12.8"], "cuda_toolkit_source": "packages", "cuda_toolkit_state": "absent"}
    assert "cuda-12-8" in refused(converge(["all-of-cuda"], "cuda_toolkit", **variables)["all-of-cuda"])


@pytest.mark.parametrize("host", hosts())
def test_each_host_ends_with_the_kernels_and_other_software_that_it_began_with(first, host):
    assert_unharmed(host)
