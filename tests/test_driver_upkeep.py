"""What a later run makes of gpufleet's own driver, from the probe through the plan to the repair."""

import json

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors import registry
from ansible_collections.gpufleet.stack.plugins.plugin_utils.vendors.nvidia.driver_plan import (
    DriverOptions,
    plan_driver,
)
from package_host import KERNEL, RECORD, dnf_listing
from support import CATALOGUE, facts, files, host

VERSION, NEXT = "535.261.03", "5.14.0-2"
DEBIAN = ("nvidia-kernel-dkms", "libcuda1", "nvidia-smi", "libnvidia-cfg1", "nvidia-persistenced")
FAILING = {"is-failed nvidia-persistenced": "failed", "is-active*nvidia-persistenced": ("", 3)}


@pytest.fixture
def node(machine):
    """Debian 12, on which gpufleet's driver works."""
    files(machine.root, {"proc/sys/kernel/osrelease": KERNEL, f"boot/vmlinuz-{KERNEL}": ""})
    machine.has_record(VERSION)
    machine.has_debs(*(f"{name} {VERSION}-1" for name in DEBIAN))
    machine.runs_driver(VERSION)
    return machine


def probed(node, state="ok", **others):
    """Probe the node. It has no nvidia-smi, so the driver's state is given."""
    return {**facts(**others), "driver": {**registry.probe(30, node.root)["driver"], "state": state}}


def planned(found, os="debian12", **wish):
    return plan_driver(host("P40", os=os), found, DriverOptions(**wish), CATALOGUE)


def test_a_sound_driver_is_kept_without_a_word(node):
    files(node.root, {"boot/vmlinuz-5.10.0-9": ""})  # an old kernel needs no module
    node.offers_debs("nvidia-kernel-dkms 550.163.01-2", f"nvidia-kernel-dkms {VERSION}-2")
    plan = planned(probed(node))
    assert (plan["action"], plan.get("warnings")) == ("keep", None)


def test_a_new_kernel_gets_its_module_before_the_reboot(node):
    files(node.root, {f"boot/vmlinuz-{NEXT}": "", f"lib/modules/{NEXT}/updates/dkms/.keep": ""})
    node.answer("dkms", f": >{node.root}/lib/modules/{NEXT}/updates/dkms/nvidia-current.ko")
    installer = node.installer("P40", "debian12", VERSION, probed(node))
    assert installer.pending() == [f"build the module for {NEXT}"]
    installer.install()
    assert node.changed("install|purge") == ["dkms", "build-essential", f"linux-headers-{NEXT}"]
    assert (planned(probed(node))["action"], installer.reboot_required()) == ("keep", False)


def test_after_that_reboot_the_module_is_built_and_no_reboot_is_advised(node):
    files(node.root, {f"boot/vmlinuz-{NEXT}": "", "proc/sys/kernel/osrelease": NEXT, "proc/driver/nvidia/version": ""})
    plan = planned(probed(node, "not_loaded"))
    assert (plan["action"], plan["reason"]) == ("install", f"to repair it: kernel {NEXT} has no module")


def test_a_driver_that_someone_has_replaced_is_not_repaired(node):
    files(node.root, {f"boot/vmlinuz-{NEXT}": ""})
    node.runs_driver("580.95.05")
    assert planned(probed(node))["action"] == "keep"


@pytest.mark.parametrize(
    ("unit", "switches", "started"),
    [("nvidia-persistenced", 0, True), ("nvidia-fabricmanager", 4, True), ("nvidia-fabricmanager", 0, False)],
)
def test_a_failed_service_is_started_if_the_host_needs_it(node, unit, switches, started):
    node.replies("systemctl", {f"is-failed {unit}": "failed"})
    found = probed(node, nvswitches=switches)
    assert (planned(found)["action"] == "install") == started
    if started:
        node.installer("P40", "debian12", VERSION, found).install()
        assert node.calls("systemctl start") == [f"systemctl start {unit}"]
        assert node.calls("daemon-reload") == []


def test_a_service_that_does_not_run_keeps_the_node_drained_until_a_later_run_mends_it(node):
    node.replies("systemctl", FAILING)
    node.replies("journalctl", {"*": "Failed to query NVIDIA devices"})
    installer = node.installer("P40", "debian12", VERSION, facts("ok"), change=True)
    with pytest.raises(HostError, match=r"(?s)nvidia-persistenced does not run.*Failed to query.*stays drained"):
        installer.require_working()
    node.answer("systemctl")
    again = node.installer("P40", "debian12", VERSION, probed(node))
    assert again.pending()
    again.install()
    again.require_working()
    assert json.loads((node.root / RECORD).read_text())["version"] == VERSION


def test_a_next_kernel_without_a_module_keeps_the_node_drained(node):
    files(node.root, {f"boot/vmlinuz-{NEXT}": ""})
    with pytest.raises(HostError, match=f"kernel {NEXT} has no module"):
        node.installer("P40", "debian12", VERSION, facts("ok"), change=True).require_working()


def test_a_first_install_fails_if_its_service_does(node):
    node.replies("systemctl", FAILING)
    with pytest.raises(HostError, match="nvidia-persistenced does not run"):
        node.installer("P40", "debian12", VERSION).install()


def test_a_masked_service_need_not_run(node):
    unit = node.root / "etc/systemd/system/nvidia-persistenced.service"
    unit.parent.mkdir(parents=True)
    unit.symlink_to("/dev/null")
    node.replies("systemctl", FAILING)
    node.installer("P40", "debian12", VERSION).install()
    assert (unit.is_symlink(), node.calls("systemctl start")) == (True, [])


def test_systemd_is_reloaded_only_for_a_changed_unit(node):
    for _ in range(2):
        node.installer("P40", "debian12", VERSION).install()
    assert len(node.calls("daemon-reload")) == 1
    assert all("--no-reload" in call for call in node.calls(" enable "))


def test_a_newer_release_of_the_held_branch_is_told_of(node):
    files(node.root, {"etc/yum.repos.d/for-images.repo": ""})
    node.offers_debs(*(f"nvidia-kernel-dkms {version}-1" for version in ("550.163.01", "535.309.01", VERSION)))
    plan = planned(probed(node))
    assert plan["action"] == "keep"
    assert "535.309.01" in plan["reason"]
    assert "535.309.01; set nvidia_driver_update" in plan["warnings"][0]


def test_dnf_is_asked_for_it_past_the_version_lock_and_without_the_network(node):
    files(node.root, {"etc/yum.repos.d/a.repo": ""})
    node.has_debs()
    node.has_rpms(f"kmod-nvidia-latest-dkms {VERSION}-1.el9")
    node.replies("dnf", dnf_listing("kmod-nvidia-latest-dkms 3:535.309.01-1.el9"))
    assert probed(node)["driver"]["installed"].get("newer_version") == "535.309.01"
    assert all("--cacheonly --noplugins" in call for call in node.calls("dnf"))


def test_an_update_is_made_in_place_and_held_again(node):
    node.offers_debs(*(f"{name} 535.309.01-1" for name in DEBIAN))
    node.installer("P40", "debian12", VERSION, probed(node), update=True).install()
    assert "nvidia-kernel-dkms=535.309.01-1" in node.changed("install")
    assert node.changed("purge") == []
    assert node.ran("nvidia-smi=535.309.01-1", f"apt-mark hold {' '.join(sorted(DEBIAN))}")


@pytest.mark.parametrize("wish", [{}, {"branch": 580}, {"source": "nvidia"}, {"imex": True}, {"fabric_manager": True}])
def test_an_update_never_changes_the_branch_or_the_source(wish):
    ours = {"source": "distribution", "branch": 535, "kernel_module": "proprietary", "version": VERSION}
    plan = planned(facts("ok", {**ours, "reboot_pending": False, "newer_version": "535.309.01"}), update=True, **wish)
    if "imex" in wish or "fabric_manager" in wish:  # Debian has neither
        assert plan["conflicts"]
    else:
        assert (plan["source"], plan["branch"], plan["update_to"]) == ("distribution", 535, "535.309.01")


def test_peermem_for_a_driver_that_is_kept_is_not_passed_over_in_silence():
    assert "also set nvidia_driver_change" in planned(facts("ok", peermem=False), peermem=True)["warnings"][0]
    assert "warnings" not in planned(facts("ok", peermem=True), peermem=True)


def test_the_command_line_shows_the_driver_plans_warnings(run, lab):
    code, _, said = run("plan", "-i", lab, "-l", "good", "-e", "nvidia_driver_peermem=true")
    assert code == 0
    assert "nvidia-peermem is not loaded" in said
