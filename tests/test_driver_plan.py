"""Expected names are those of NVIDIA's Driver Installation Guide and of the distributions' package lists."""

import pytest
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import parse_stacks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.planner import plan_host
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.store import LockStore
from ansible_collections.gpufleet.stack.plugins.plugin_utils.vendors.nvidia.driver_plan import (
    DriverOptions,
    plan_driver,
)
from support import CATALOGUE, facts, host

SYSTEMS = [
    *("debian11", "debian12", "debian13", "ubuntu18.04", "ubuntu20.04", "ubuntu22.04", "ubuntu24.04"),
    *("centos7", "rhel8", "rocky8", "almalinux8", "rhel9", "rocky9", "almalinux9"),
    *("ubuntu26.04", "rhel10", "rocky10", "almalinux10", "amzn2023", "ol9", "linuxmint22"),
]
OURS = {"branch": 570, "version": "570.86.15", "reboot_pending": False}


def planned(gpus="P40", os="debian12", probed=None, machine=None, **wish):
    return plan_driver(
        host(*gpus.split(","), os=os, machine=machine), probed or facts(), DriverOptions(**wish), CATALOGUE
    )


@pytest.mark.parametrize(
    ("gpu", "os", "wish", "expected", "folder"),
    [
        ("K80", "debian11", {}, "470 nvidia-tesla-470-kernel-dkms", None),
        ("P40", "debian11", {}, "535 nvidia-kernel-dkms", None),
        ("P40", "debian11", {"source": "distribution", "branch": 535}, "535 nvidia-kernel-dkms", None),
        ("K80", "debian12", {}, "470 nvidia-tesla-470-kernel-dkms", None),
        ("A100", "debian12", {"kernel_module": "open"}, "535 nvidia-open-kernel-dkms", None),
        ("P40", "debian13", {}, "550 nvidia-kernel-dkms", None),
        ("5090", "debian12", {}, "580 nvidia-driver-pinning-580 nvidia-open-580", "debian12"),
        ("5090", "debian13", {}, "620 nvidia-driver-pinning-620 nvidia-open", "debian13"),
        ("P40", "ubuntu18.04", {}, "470 nvidia-headless-470-server", None),
        ("H100", "ubuntu18.04", {}, "525 cuda-drivers-525", "ubuntu1804"),
        ("P40", "ubuntu20.04", {}, "570 nvidia-headless-570-server", None),
        ("P40", "ubuntu22.04", {"source": "nvidia"}, "580 nvidia-driver-pinning-580 cuda-drivers-580", "ubuntu2204"),
        ("H100", "ubuntu24.04", {}, "580 nvidia-headless-580-server-open", None),
        ("V100", "centos7", {}, "550 nvidia-driver-latest-dkms", "rhel7"),
        ("K80", "rocky8", {}, "470 nvidia-driver:470-dkms cuda-drivers", "rhel8"),
        ("P40", "almalinux9", {}, "580 nvidia-driver:580-dkms cuda-drivers", "rhel9"),
        ("L4", "rhel9", {}, "580 nvidia-driver:580-open nvidia-open", "rhel9"),
        ("K80", "ubuntu24.04", {}, "470 nvidia-headless-470-server", None),
        ("P40", "ubuntu20.04", {"branch": 580}, "580 nvidia-headless-580-server", None),
        ("H100", "ubuntu26.04", {}, "580 nvidia-headless-580-server-open", None),
        ("H100", "ubuntu26.04", {"source": "nvidia"}, "620 nvidia-driver-pinning-620 nvidia-open", "ubuntu2604"),
        ("H100", "rocky10", {}, "580 nvidia-open", "rhel10"),
        ("V100", "almalinux10", {}, "580 cuda-drivers", "rhel10"),
        ("H100", "rhel10", {"branch": 610}, "610 nvidia-open", "rhel10"),
        ("L4", "Amazon Linux 2023", {}, "580 nvidia-driver:580-open nvidia-open", "amzn2023"),
        ("L4", "ol9", {}, "580 nvidia-driver:580-open nvidia-open", "rhel9"),
        ("P40", "linuxmint22", {}, "580 nvidia-headless-580-server", None),
    ],
)
def test_packages_and_repositories(gpu, os, wish, expected, folder):
    plan = planned(gpu, os, **wish)
    assert (
        " ".join(filter(None, [str(plan["branch"]), plan["stream"], *plan["first"], plan["packages"][0]])) == expected
    )
    url = (plan["system"]["repository"] or {}).get("url")
    assert url == (folder and f"https://developer.download.nvidia.com/compute/cuda/repos/{folder}/x86_64")


@pytest.mark.parametrize("os", SYSTEMS)
def test_no_wish_gets_a_driver_that_cannot_drive_the_gpu(os):
    limits = {
        "K80": (0, 470, "proprietary"),
        "P40": (0, 580, "proprietary"),
        "L4": (520, 999, None),
        "5090": (570, 999, "open"),
    }
    installs = 0
    for gpu, (first, last, module) in limits.items():
        for wish in (
            {"source": source, "kernel_module": kind, "branch": branch}
            for source in ("auto", "nvidia")
            for kind in ("auto", "open", "proprietary")
            for branch in (None, 470, 535, 580, 620)
        ):
            plan = planned(gpu, os, **wish)
            if plan["action"] == "install":
                installs += 1
                assert first <= plan["branch"] <= last
                assert plan["kernel_module"] == (module or plan["kernel_module"])
                assert (plan["branch"], plan["kernel_module"]) != (620, "proprietary")
            else:
                assert plan["conflicts"][0]["way_out"]
    assert installs


@pytest.mark.parametrize(
    ("probed", "wish", "action"),
    [
        (facts("ok"), {}, "keep"),
        (facts("mismatch"), {}, "keep"),
        (facts("ok", OURS), {}, "keep"),
        (facts("ok"), {"change": True}, "install"),
        (facts("not_loaded", OURS | {"reboot_pending": True}), {}, "install"),
        (facts("not_loaded", OURS | {"version": None}), {}, "install"),  # an install that was cut short
        (facts(wsl=True), {"change": True}, "none"),
        (facts(gpus=[]), {}, "none"),  # the GPU is only declared
        (facts(), {"state": "ignore"}, "none"),
        (facts("ok"), {"state": "absent"}, "keep"),
        (facts("ok", OURS), {"state": "absent"}, "remove"),
    ],
)
def test_what_is_there_is_kept_unless_a_change_is_asked_for(probed, wish, action):
    assert planned(probed=probed, **wish)["action"] == action


def test_gpufleets_own_branch_stays_until_another_is_named():
    assert [planned(probed=facts("ok", OURS), change=True, branch=branch)["branch"] for branch in (None, 580)] == [
        570,
        580,
    ]


def test_fabric_manager_follows_the_switches():
    assert planned("A100")["fabric_manager"] == []
    hgx = planned("A100", probed=facts(nvswitches=6))
    assert (hgx["source"], hgx["fabric_manager"][0]) == ("nvidia", "nvidia-fabricmanager")  # Debian has none


@pytest.mark.parametrize("os", ["debian12", "ubuntu24.04", "rocky9"])
def test_a_b200_board_gets_what_its_fabric_manager_needs_from_nvidias_repository(os):
    plan = planned("B200,B200", os)
    assert (plan["source"], plan["packages"][1:]) == ("nvidia", ["nvlsm", "infiniband-diags"])
    assert plan["modules"] == ["ib_umad"]


def test_grace_takes_the_open_module_from_the_arm_repository():
    plan = planned("GH200", "rocky9", machine="aarch64", branch=570)
    assert (plan["stream"], plan["system"]["repository"]["url"][-10:]) == ("nvidia-driver:570-open", "rhel9/sbsa")


def test_a_runfile_is_held_to_the_same_rules():
    assert planned(runfile="/opt/NVIDIA-Linux-x86_64-580.95.05.run")["kernel_module"] == "proprietary"
    assert "up to" in planned("K80", runfile="/opt/NVIDIA-Linux-x86_64-580.95.05.run")["conflicts"][0]["message"]
    with pytest.raises(InputError, match="must name a file"):
        planned(source="runfile")


def test_the_stacks_suit_the_driver_to_come(tmp_path):
    requests, driver = parse_stacks("verl", CATALOGUE), planned("A100")
    plan = plan_host(host("A100", os="debian12"), requests, ["pypi"], CATALOGUE, LockStore(tmp_path), bool, driver)
    assert (driver["branch"], plan["driver"], plan["stacks"]["verl"]["pins"]["cuda"]) == (535, None, "12.8")


def test_a_system_without_packages_is_named_as_the_cause():
    (conflict,) = planned("P40", "pop22.04")["conflicts"]
    assert "gpufleet cannot install packages on pop22" in conflict["message"]
    assert "nvidia_driver_state: ignore" in conflict["way_out"]
