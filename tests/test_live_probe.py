import os
import shutil
import struct

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.checks.verification import hardware
from ansible_collections.gpufleet.stack.plugins.module_utils.probe import system
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors import registry
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.host import from_facts
from support import REPLAY, files, plan, program

MODULE = {"proc/driver/nvidia/version": (REPLAY / "h200/proc-version.txt").read_text()}


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An empty machine, with nothing on PATH but what the stand-ins need."""
    (tmp_path / "bin").mkdir()
    for tool in ("cat", "sleep"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path


def replay(root, folder):
    program(root, "bin/nvidia-smi", f'REPLAY={REPLAY / folder} exec {REPLAY}/nvidia-smi "$@"')


def card(root, address, device, kind="0x030200", driver=None):
    folder = root / "sys/bus/pci/devices" / address
    files(folder, {"vendor": "0x10de\n", "device": device, "class": kind})
    if driver:
        (folder / "driver").symlink_to(f"../../drivers/{driver}")


def planned(root):
    return plan(from_facts("node", {"format": 1, **registry.probe(5, root), **system.probe("/", 5, root)}))


def test_a_real_h200(root):
    replay(root, "h200")
    card(files(root, MODULE), "0000:00:06.0", "0x2335", driver="nvidia")
    facts = registry.probe(5, root)
    assert facts["driver"] == {
        "state": "ok",
        "version": "580.178.04",
        "kernel_module": "open",
        "message": None,
        "installed": None,
    }
    assert facts["gpus"] == [
        {
            **{"name": "NVIDIA H200", "index": 0, "compute_capability": "9.0", "pci_id": "10de:2335"},
            **{"bus_id": "0000:00:06.0", "memory_mib": 143771, "mig_enabled": False, "mig_devices": [], "links": {}},
            **{"kernel_driver": "nvidia", "visible": True},
        }
    ]


def test_links_and_switches(root):
    replay(root, "a100")
    card(root, "0000:c4:00.0", "0x1af1", kind="0x068000")
    facts = registry.probe(5, root)
    assert [gpu["links"] for gpu in facts["gpus"]] == [{"GPU1": "NV12"}, {"GPU0": "NV12"}]
    assert facts["nvswitches"] == 1


def test_a_driver_too_old_for_compute_cap(root):
    xml = (REPLAY / "p40/q-x.xml").read_text().replace("Tesla P40", "Graphics Device")
    replay(root, files(root / "old", {"q-x.xml": xml}))
    facts = registry.probe(5, root)
    assert (facts["driver"]["state"], [gpu["compute_capability"] for gpu in facts["gpus"]]) == ("ok", ["6.1", "6.1"])


@pytest.mark.parametrize(
    ("body", "state"),
    [
        (None, "absent"),
        ("echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18", "mismatch"),
        ('echo "NVIDIA-SMI has failed because it couldn\'t communicate with the NVIDIA driver."; exit 9', "not_loaded"),
        ("echo 'No devices were found'; exit 6", "no_devices"),
        ("echo '<nvidia_smi_log><gpu>'", "error"),
        ("trap '' TERM; sleep 600 & sleep 600", "timeout"),
    ],
)
def test_the_bus_names_the_gpu_when_the_driver_cannot(root, body, state):
    if body:
        program(root, "bin/nvidia-smi", body)
    card(root, "0000:3b:00.0", "0x1b38")
    card(root, "0000:3b:00.1", "0x10ef", kind="0x040300")
    facts = registry.probe(0.3 if state == "timeout" else 30, root)
    assert facts["driver"]["state"] == state
    assert [(gpu["name"], gpu["compute_capability"]) for gpu in facts["gpus"]] == [("Tesla P40", "6.1")]
    assert hardware(facts, root).broken == (state != "absent")


def test_a_mismatch_reports_the_loaded_module(root):
    program(files(root, MODULE), "bin/nvidia-smi", "echo 'Driver/library version mismatch, library 590.48'; exit 18")
    assert registry.probe(5, root)["driver"]["version"] == "580.178.04"


def test_a_host_with_nothing_is_a_cpu_host_and_one_with_a_failing_driver_is_not(root):
    assert planned(root)["hardware_class"] == "cpu"
    program(root, "bin/nvidia-smi", "echo 'Failed to initialize NVML: Unknown Error'; exit 255")
    assert planned(root)["conflicts"][0]["kind"] == "probe_failed"


def test_cards_that_the_host_cannot_use_are_left_out_with_a_warning(root):
    replay(root, "a100")
    card(root, "0000:02:00.0", "0x128b", kind="0x030000")
    card(root, "0000:af:00.0", "0x1b38", driver="vfio-pci")
    result = planned(root)
    assert {gpu["compute_capability"] for gpu in result["gpus"]} == {"8.0"}
    assert [warning.split(" at ")[0] for warning in result["warnings"]] == ["GeForce GT 710", "Tesla P40"]


def test_work_runs_on_the_gpu_only_where_there_is_a_device_node(root):
    replay(root, "p40")
    facts = registry.probe(5, root)
    assert "device node" in hardware(facts, root).obstacle
    assert hardware(facts, files(root, {"dev/nvidiactl": ""})).obstacle is None


def test_the_system(root):
    files(
        root,
        {
            "etc/os-release": 'ID="rocky"\nVERSION_ID="9.4"\nPRETTY_NAME="Rocky Linux 9.4"\n',
            "proc/meminfo": "MemTotal:  2097152 kB\nMemAvailable: 1048576 kB\nSwapTotal: 0 kB\n",
            "proc/sys/kernel/osrelease": "5.15.153.1-microsoft-standard-WSL2\n",
            "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c": b"\x06\0\0\0\x01",
            "sys/class/net/docker9/bridge/stp_state": "0",
            "sys/class/net/eno1/device/vendor": "0x8086",
            "sys/class/net/eno1/speed": "25000",
            "sys/class/infiniband/mlx5_0/ports/1/state": "4: ACTIVE",
        },
    )
    program(root, "usr/local/cuda-11.8/bin/nvcc", "echo 'Cuda compilation tools, release 11.8, V11.8.89'")
    os.symlink("cuda-11.8", root / "usr/local/cuda")
    program(root, "bin/gcc-11", "echo 'gcc-11 (Ubuntu 11.4.0-1ubuntu1~22.04) 11.4.0'")
    program(root, "bin/ip", "echo '2: eno1    inet 192.0.2.7/24 brd 192.0.2.255 scope global eno1'")
    facts = system.probe(str(root / "not/yet"), 5, root)
    assert facts["os"] == {"id": "rocky", "version": "9.4", "name": "Rocky Linux 9.4"}
    assert (facts["secure_boot"], facts["wsl"], facts["memory"]["total_mib"]) == (True, True, 2048)
    assert facts["toolkits"] == [{"path": str(root / "usr/local/cuda-11.8"), "version": "11.8"}]
    assert [(compiler["version"], compiler["cxx"]) for compiler in facts["compilers"]] == [("11.4.0", False)]
    assert [(nic["kind"], nic["speed_mbps"], nic["addresses"]) for nic in facts["network"]] == [
        ("bridge", None, []),
        ("physical", 25000, ["192.0.2.7/24"]),
    ]
    assert facts["infiniband"][0]["active"]
    assert facts["disk"]["free_mib"] > 0


@pytest.mark.parametrize(
    ("control", "size", "acs"), [(0b11101, 4096, True), (0b00001, 4096, False), (0b11101, 64, None)]
)
def test_acs_and_the_iommu(root, control, size, acs):
    space = (
        bytes(0x100)
        + struct.pack("<I", 0x140 << 20 | 0x0001).ljust(0x40, b"\0")
        + struct.pack("<IHH", 0x0D, 0, control)
    )
    bridge = files(root / "sys/devices/pci0000:3a/0000:3a:00.0", {"config": space.ljust(4096, b"\0")[:size]})
    gpu = files(
        bridge / "0000:3b:00.0",
        {"vendor": "0x10de", "device": "0x1b38", "class": "0x030200", "iommu_group/type": "DMA-FQ"},
    )
    (root / "sys/bus/pci/devices").mkdir(parents=True)
    (root / "sys/bus/pci/devices" / gpu.name).symlink_to(gpu)
    facts = system.probe("/", 5, root)
    assert (facts["acs"], facts["iommu"]) == (acs, "translated")
