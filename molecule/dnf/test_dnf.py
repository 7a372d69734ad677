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

TOOLKIT = {"cuda-toolkit-12-4", "cuda-nvcc-12-4", "libcudnn9-cuda-12", "libcudnn9-devel-cuda-12"}
RUN_TWICE = ["behind", "b200", "delivered", "disabled-repository", "el10"]


def kernels(host):
    return [f"{version}.x86_64" for version in hosts()[host]["kernels"]]


def stream(host):
    """Return the driver's enabled stream, or nothing."""
    return as_root(host, "sed -n 's/^stream=//p' /etc/dnf/modules.d/nvidia-driver.module 2>/dev/null || true").strip()


def locks(host):
    return as_root(host, "grep -v '^#' /etc/dnf/plugins/versionlock.list || true").split()


def assert_driver_as_it_began(host):
    assert driver_versions(packages(host)) == driver_versions(beginning(host))
    assert (stream(host), modules(host)) == ("550-dkms", {kernels(host)[0]: ("550.163.01", "proprietary")})


@pytest.fixture(scope="module")
def first():
    return converge([host for host in hosts() if host != "toolkit"])


@pytest.mark.parametrize(("host", "flavour"), [("behind", "open"), ("two-kernels", "proprietary")])
def test_dkms_brings_no_kernel_to_a_host_that_is_an_update_behind(first, host, flavour):
    succeeded(first[host])
    assert_unharmed(host)
    assert_driver(host, "580.95.05", flavour, kernels(host))


def test_a_kernel_whose_headers_are_gone_is_refused_with_the_way_out(first):
    assert "upgrade the kernel" in refused(first["retired-kernel"])
    assert not driver_versions(packages("retired-kernel"))


def test_a_change_of_branch_that_would_take_cuda_is_refused(first):
    assert_unharmed("all-of-cuda")
    assert "cuda-runtime-12-4" in refused(first["all-of-cuda"])
    assert_driver_as_it_began("all-of-cuda")


def test_a_change_of_branch_leaves_the_toolkits_and_moves_fabric_manager(first):
    succeeded(first["old-branch"])
    assert_driver("old-branch", "580.95.05", "open", kernels("old-branch"))
    assert "nvidia-fabricmanager" in names("old-branch")
    assert stream("old-branch") == "580-open"
    assert_unharmed("old-branch")


def test_a_disabled_nvidia_repository_serves_and_stays_disabled(first):
    succeeded(first["disabled-repository"])
    assert_driver("disabled-repository", "580.95.05", "open", kernels("disabled-repository"))
    assert "cuda" not in as_root("disabled-repository", "dnf repolist --enabled")


def test_a_dead_optional_repository_is_no_obstacle(first):
    succeeded(first["dead-repository"])
    assert_driver("dead-repository", "580.95.05", "open", kernels("dead-repository"))


def test_b200_gets_what_fabric_manager_needs(first):
    succeeded(first["b200"])
    assert {"nvidia-fabricmanager", "nvlsm", "infiniband-diags"} <= names("b200")
    assert "ib_umad" in as_root("b200", "cat /etc/modules-load.d/*").split()


def test_the_controller_delivers_a_driver_to_a_host_that_reaches_no_repository(first):
    succeeded(first["delivered"])
    assert_driver("delivered", "580.95.05", "open", kernels("delivered"))


@pytest.mark.parametrize(("host", "flavour"), [("el10", "open"), ("el10-p40", "proprietary")])
def test_el10_gets_its_branch_without_streams(first, host, flavour):
    succeeded(first[host])
    assert_driver(host, "580.95.05", flavour, kernels(host))


@pytest.fixture(scope="module")
def second(first):
    return converge(RUN_TWICE)


@pytest.mark.parametrize("host", RUN_TWICE)
def test_a_second_run_changes_nothing(second, host):
    assert not succeeded(second[host]).changed


@pytest.fixture(scope="module")
def later(first):
    """Reboot the hosts, let NVIDIA publish a patch release, and refresh dnf's cache as its timer does."""
    chosen = [host for host in ("behind", "el10") if not first[host].failed]
    publish_patch_release()
    for host in chosen:
        reboot(host)
        as_root(host, "dnf -y makecache --refresh")
    return converge(chosen)


@pytest.mark.parametrize("host", ["behind", "el10"])
def test_a_held_driver_stays_and_its_patch_release_is_named(later, host):
    assert not succeeded(later[host]).changed
    assert "580.105.08" in later[host].said
    upgrade = as_root(host, "dnf --assumeno upgrade || true")
    assert "kernel-core" in upgrade
    assert "580.105.08" not in upgrade
    assert "595." not in upgrade


def test_el10_changes_branch_through_its_version_locks(later):
    succeeded(converge(["el10"], nvidia_driver_change=True, nvidia_driver_branch=595)["el10"])
    assert_driver("el10", "595.45.04", "open", kernels("el10"))
    assert len(locks("el10")) == len(driver_versions(packages("el10")))
    assert all("595.45.04" in lock for lock in locks("el10"))


@pytest.fixture(scope="module")
def removal(first):
    return converge(["behind", "old-branch", "all-of-cuda", "el10", "delivered"], nvidia_driver_state="absent")


@pytest.mark.parametrize("host", ["behind", "old-branch", "el10", "delivered"])
def test_absent_leaves_no_package_module_stream_or_lock(first, removal, host):
    succeeded(first[host])
    succeeded(removal[host])
    assert (driver_versions(packages(host)), modules(host), stream(host), locks(host)) == ({}, {}, "", [])
    assert as_root(host, "find /etc -name '*gpufleet*'") == ""


def test_absent_that_would_take_cuda_is_refused(removal):
    assert "cuda-runtime-12-4" in refused(removal["all-of-cuda"])
    assert_driver_as_it_began("all-of-cuda")


def test_toolkit_packages_come_and_go_without_a_driver():
    assert succeeded(converge(["toolkit"], "cuda_toolkit", "cudnn")["toolkit"]).changed
    assert names("toolkit") >= TOOLKIT
    assert not driver_versions(packages("toolkit"))
    assert not succeeded(converge(["toolkit"], "cuda_toolkit", "cudnn")["toolkit"]).changed
    absent = {"cuda_toolkit_state": "absent", "cudnn_state": "absent"}
    succeeded(converge(["toolkit"], "cudnn", "cuda_toolkit", **absent)["toolkit"])
    assert not names("toolkit") & TOOLKIT


def test_removing_a_toolkit_that_other_software_needs_is_refused():
    variables = {"cuda_toolkit_versions": ["12.4"], "cuda_toolkit_source": "packages", "cuda_toolkit_state": "absent"}
    assert "cuda-12-4" in refused(converge(["all-of-cuda"], "cuda_toolkit", **variables)["all-of-cuda"])


@pytest.mark.parametrize("host", hosts())
def test_each_host_ends_with_the_kernels_and_other_software_that_it_began_with(first, host):
    assert_unharmed(host)
