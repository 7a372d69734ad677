"""No package transaction may bring a kernel or take other software away."""

import ast
import re

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch.delivery import Delivery
from ansible_collections.gpufleet.stack.plugins.module_utils.packages.managers import for_system
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors.nvidia import toolkit_packages
from package_host import KERNEL, dnf_listing, dnf_table
from support import ROOT, facts

NEW_KERNEL = "Inst linux-image-6.8.0-90-generic (6.8.0-90.91 Ubuntu:24.04/noble-updates [amd64])"
OLD_DRIVER = ("cuda-drivers 550.54.15-1", "nvidia-driver 550.54.15-1.el9", "kmod-nvidia-latest-dkms 550.54.15-1.el9")
CHANGES = [{"branch": 580}, {"state": "absent"}]


def carry_out(installer):
    if installer.plan["action"] == "remove":
        installer.remove()
    else:
        installer.install()


def test_an_installed_metapackage_is_not_named_since_that_would_upgrade_the_kernel(machine):
    machine.has_debs("linux-image-generic 6.8.0-50.51", "linux-headers-generic 6.8.0-50.51")
    machine.offers_debs("linux-headers-generic 6.8.0-90.91")
    machine.installer("P40", "ubuntu24.04", "580.95.05").install()
    assert [name for name in machine.changed("install") if "linux" in name] == [f"linux-headers-{KERNEL}"]


@pytest.mark.parametrize(
    ("offered", "expected"),
    [(["6.8.0-90.91", "6.8.0-50.51"], ["linux-headers-generic=6.8.0-50.51"]), (["6.8.0-90.91"], [])],
)
def test_a_missing_metapackage_comes_at_the_kernels_version_or_not_at_all(machine, offered, expected):
    machine.has_debs("linux-image-generic 6.8.0-50.51")
    machine.offers_debs(*(f"linux-headers-generic {version}" for version in offered))
    machine.replies("apt-get", {"*--simulate*linux-headers-generic": NEW_KERNEL})
    machine.installer("P40", "ubuntu24.04", "580.95.05").install()
    assert [name for name in machine.changed("install") if "generic" in name] == expected


@pytest.mark.parametrize(
    ("preview", "cause"),
    [(NEW_KERNEL, "would also install the kernel"), ("Remv slurmd [23.11]", "would remove slurmd")],
)
def test_build_tools_are_previewed_too(machine, preview, cause):
    machine.replies("apt-get", {"*--simulate*build-essential*": preview})
    with pytest.raises(HostError, match=cause):
        machine.installer("P40", "ubuntu24.04", "580.95.05").install()
    assert machine.changed("install") == []


def test_dkms_gets_the_matched_headers_of_the_installed_kernel(machine):
    machine.has_rpms("kernel-core 5.14.0-611.5.1.el9_7")
    offered = (f"kernel-devel-matched 5.14.0-611.{release}.el9_7" for release in ("5.1", "20.1"))
    machine.replies("dnf", dnf_listing(*offered))
    machine.installer("P40", "rocky9", "580.95.05").install()
    assert "kernel-devel-matched-5.14.0-611.5.1.el9_7" in machine.changed("install")


@pytest.mark.parametrize("kernel", ["kernel-core", "kernel-64k-core", "kernel-uek-core", "kernel-ml", "kernel6.12"])
def test_half_a_kernel_is_refused(machine, kernel):
    table = dnf_table(
        {"Installing": ["dkms 3.2.1-1.el9"], "Installing dependencies": [f"{kernel} 5.14.0-611.20.1.el9_7"]}
    )
    machine.replies("dnf", {**dnf_listing(), "*--assumeno install dkms*": table})
    with pytest.raises(HostError, match=f"would also install the kernel {kernel} "):
        machine.installer("P40", "rocky9", "580.95.05").install()
    assert machine.changed("install") == []


@pytest.mark.parametrize("wish", CHANGES)
def test_dnf_removes_no_driver_that_would_take_cuda_along(machine, wish):
    dependents = ["cuda 12.4.1-1", "cuda-runtime-12-4 12.4.1-1"]
    machine.has_rpms(*OLD_DRIVER, *dependents)
    table = dnf_table({"Removing": OLD_DRIVER, "Removing dependent packages": dependents})
    machine.replies("dnf", {**dnf_listing(), "*--assumeno*remove *": table})
    with pytest.raises(HostError, match=r"would remove cuda, cuda-runtime-12-4;.*`dnf mark install`"):
        carry_out(machine.installer("P40", "rocky9", "580.95.05", facts("ok"), change=True, **wish))
    assert machine.changed("install|remove") + machine.calls("versionlock delete") + machine.calls("systemctl") == []


@pytest.mark.parametrize("wish", CHANGES)
def test_dnf_leaves_what_the_driver_brought(machine, wish):
    machine.has_rpms(*OLD_DRIVER)
    machine.replies("dnf", {**dnf_listing(), "*--assumeno*remove *": dnf_table({"Removing": OLD_DRIVER})})
    carry_out(machine.installer("P40", "rocky9", "580.95.05", facts("ok"), change=True, **wish))
    assert "nvidia-driver" in machine.changed("remove")
    assert all("clean_requirements_on_remove=False" in call for call in machine.calls(" remove "))


@pytest.mark.parametrize("wish", [{"source": "nvidia"}, {"state": "absent"}])
def test_apt_purges_no_driver_that_would_take_other_software_along(machine, wish):
    machine.has_debs("libnvidia-compute-535 535.183.01-0ubuntu1", "hashcat-cuda 6.2.6")
    machine.offers_debs("nvidia-driver-pinning-580 580-1", "cuda-drivers-580 580.95.05-0ubuntu1")
    machine.replies(
        "apt-get", {"*--simulate*purge*": "Purg hashcat-cuda [6.2.6]\nPurg libnvidia-compute-535:i386 [535]"}
    )
    with pytest.raises(HostError, match="would remove hashcat-cuda;"):
        carry_out(machine.installer("P40", "ubuntu24.04", "580.95.05", facts("ok"), change=True, **wish))
    assert machine.changed("install|purge") == []


def test_a_refused_removal_is_known_before_the_node_is_drained(machine):
    machine.has_debs("libcuda1 535.309.01-1")
    machine.replies("apt-get", {"*--simulate*purge*": "Purg nvidia-container-toolkit [1.17.4-1]"})
    (reason,) = machine.installer("P40", "debian12", None, facts("ok"), change=True, state="absent").removal_refusals()
    assert "would remove nvidia-container-toolkit;" in reason


@pytest.mark.parametrize(
    ("present", "preview", "cause"),
    [(True, NEW_KERNEL, "would also install the kernel"), (False, "Purg my-solver [1.0]", "would remove my-solver")],
)
def test_a_toolkits_packages_pass_the_guard_too(machine, present, preview, cause):
    if not present:
        machine.has_debs("cuda-toolkit-12-4 12.4.1-1")
    machine.replies("apt-get", {"*--simulate*": preview})
    manager = for_system({"manager": "apt", "repository": None, "components": []}, machine.root)
    with pytest.raises(HostError, match=cause):
        toolkit_packages.converge(manager, ["cuda-toolkit-12-4"], present, False, Delivery())
    assert machine.changed("install|purge") == []


def test_a_package_that_another_replaces_counts_as_removed(machine):
    text, code = dnf_table({"Installing": ["cuda-drivers 580.95.05-1"]})
    text = text.replace("1.0 M", "1.0 M\n     replacing  site-gpu-tools.noarch 2.0-1")
    machine.replies("dnf", {**dnf_listing(), "*--assumeno install cuda-drivers": (text, code)})
    with pytest.raises(HostError, match="would remove site-gpu-tools"):
        machine.installer("P40", "rocky9", "580.95.05").install()


def test_a_repository_that_dnf_skips_stops_nothing(machine):
    notice = (
        "Error: Failed to download metadata for repo 'old': Cannot download repomd.xml\nIgnoring repositories: old\n"
    )
    table = dnf_table({"Installing": ["cuda-drivers 580.95.05-1"]}, before=notice)
    machine.replies("dnf", {**dnf_listing(), "*--assumeno install*": table})
    machine.installer("P40", "rocky9", "580.95.05").install()
    assert "cuda-drivers" in machine.changed("install")


def test_what_dnf_cannot_resolve_is_not_run(machine):
    problem = "Error: \n Problem: nothing provides egl-wayland needed by nvidia-driver"
    machine.replies("dnf", {**dnf_listing(), "*--assumeno install cuda-drivers": (problem, 1)})
    with pytest.raises(HostError, match=r"(?s)cannot resolve cuda-drivers.*nothing provides egl-wayland"):
        machine.installer("P40", "rocky9", "580.95.05").install()
    assert "cuda-drivers" not in machine.changed("install")


def test_only_the_guarded_managers_run_a_package_program():
    programs = {"apt", "apt-get", "aptitude", "dpkg", "dnf", "yum", "rpm", "zypper"}
    callers = set()
    for path in (ROOT / "plugins").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            is_command = isinstance(node, ast.List) and node.elts and isinstance(node.elts[0], ast.Constant)
            if is_command and node.elts[0].value in programs:
                callers.add(path.name)
    task = re.compile(r"ansible\.builtin\.(apt|dnf5?|yum|package)\b|\b(apt-get|dnf|yum) .*(install|remove|purge)")
    for folder in ("roles", "playbooks"):
        callers |= {path.name for path in (ROOT / folder).rglob("*.yml") if task.search(path.read_text())}
    assert callers == {"managers.py"}
