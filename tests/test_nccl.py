import json
import subprocess
import sys
from itertools import combinations

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.checks.allreduce import Collective, Rank, rounds
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.activation import write_activation
from ansible_collections.gpufleet.stack.plugins.module_utils.probe import network as probe_network
from ansible_collections.gpufleet.stack.plugins.plugin_utils.vendors.nvidia.nccl import conf_text, plan_nccl
from support import files

PCIE, NVLINK = ([{"visible": True, "links": {f"GPU{1 - index}": link}} for index in (0, 1)] for link in ("PHB", "NV12"))
FAST = {"rate_gbps": 400}
INFINIBAND, ROCE = ((layer, "400 Gb/sec (4X NDR)") for layer in ("InfiniBand", "Ethernet"))


def nic(name, address, speed=1000, kind="physical", default_route=False):
    return {
        "name": name,
        "addresses": [address],
        "speed_mbps": speed,
        "kind": kind,
        "state": "up",
        "default_route": default_route,
    }


def port(name, layer="InfiniBand", active=True):
    return {"name": name, "port": 1, "link_layer": layer, "active": active}


def node(last=1, *more, **facts):
    network = [
        nic("lo", "127.0.0.1/8"),
        nic("docker0", "172.17.0.1/16", 10000),
        nic("eno1", f"192.0.2.{last}/24", default_route=True),
        *more,
    ]
    plain = {"gpus": PCIE, "infiniband": [], "acs": False, "iommu": "off", "shm_mib": 9999, "memlock_mib": None}
    return {**plain, "network": network, "kernel": "6.8.0", **facts}


def settings(own, peer=None, profile="auto", **values):
    return plan_nccl(own, {"peer": peer} if peer else {}, profile, values)["settings"]


def test_nothing_is_set_where_the_default_is_right():
    assert settings(node()) == {}
    assert settings(node(infiniband=[port("mlx5_0")]), node(2, infiniband=[port("mlx5_1")])) == {
        "GLOO_SOCKET_IFNAME": "eno1"
    }


@pytest.mark.parametrize(
    ("mine", "theirs", "chosen"),
    [
        (nic("br-0123456789ab", "198.51.100.1/24", 10000), nic("br-0123456789ab", "198.51.100.2/24"), "eno1"),
        (nic("private", "198.51.100.1/24", 10000), nic("private", "198.51.100.1/24"), "eno1"),
        (nic("ens2", "198.51.100.1/24", 100000), nic("ens2", "203.0.113.2/24"), "eno1"),
        (nic("ens2", "198.51.100.1/24", 100000), nic("other", "198.51.100.2/24"), "ens2"),
        (nic("br0", "198.51.100.1/24", 25000, "bridge"), nic("br0", "198.51.100.2/24"), "br0"),
    ],
)
def test_the_interface_that_reaches_the_peers(mine, theirs, chosen):
    assert settings(node(1, mine), node(2, theirs))["NCCL_SOCKET_IFNAME"] == f"={chosen}"


def test_rdma_only_where_every_peer_has_a_port():
    both = node(infiniband=[port("mlx5_0"), port("mlx5_1", "Ethernet")], memlock_mib=8)
    without = plan_nccl(both, {"gpu2": node(2, infiniband=[port("mlx5_0")]), "gpu3": node(3)}, "auto", {})
    assert without["settings"]["NCCL_IB_DISABLE"] == "1"
    assert "no InfiniBand RDMA port on gpu3;" in without["warnings"][0]
    plan = plan_nccl(both, {"peer": node(2, infiniband=[port("mlx5_0", "Ethernet")])}, "auto", {})
    assert (plan["settings"]["NCCL_IB_HCA"], "locked memory" in plan["warnings"][0]) == ("=mlx5_1:1", True)


@pytest.mark.parametrize("others", [[], [port("mlx5_9", "Ethernet")]])
def test_one_port_down_is_named_and_changes_no_other_host(others):
    def group(down):
        return {f"gpu{n}": node(n, infiniband=[port("mlx5_0", active=n != down) | FAST, *others]) for n in range(2, 65)}

    own = node(infiniband=[port("mlx5_0") | FAST, *others])
    sound, broken = (plan_nccl(own, group(down), "auto", {}) for down in (None, 17))
    assert conf_text(broken) == conf_text(sound)
    assert sound["warnings"] == []
    assert "no InfiniBand RDMA port is up on gpu17," in broken["warnings"][0]


def board(root, cards, readable=True):
    """The facts of an HGX B200's four management ports, and of network cards given as a link layer and a rate."""
    devices = [(f"0000:05:00.{function}", "InfiniBand", "100 Gb/sec (2X HDR)") for function in range(4)]
    devices += [(f"0000:{0x20 + slot:x}:00.0", *card) for slot, card in enumerate(cards)]
    for number, (address, layer, rate) in enumerate(devices):
        files(root / "sys/devices" / address, {"vendor": "0x15b3\n", "device": "0x1021\n"})
        if readable:
            mark = b"VA\x2aMLX:MN=MLNX:CSKU=V2:MODL=C7010Z:SMDL=SW_MNG" if number < 2 else b""
            files(root / "sys/devices" / address, {"vpd": b"\x82\x09\x00ConnectX7\x90\xff" + mark})
        device = root / f"sys/class/infiniband/mlx5_{number}"
        files(device / "ports/1", {"state": "4: ACTIVE\n", "link_layer": f"{layer}\n", "rate": f"{rate}\n"})
        (device / "device").symlink_to(f"../../../devices/{address}")
    return probe_network.probe(root)["infiniband"]


@pytest.mark.parametrize("readable", [True, False], ids=["root", "user"])
@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ([ROCE] * 2, {"NCCL_IB_HCA": "=mlx5_4:1,mlx5_5:1"}),
        ([INFINIBAND] * 2, {"NCCL_IB_HCA": "=mlx5_4:1,mlx5_5:1"}),
        ([("InfiniBand", "200 Gb/sec (4X HDR)"), ROCE], {"NCCL_IB_HCA": "=mlx5_5:1"}),
        ([INFINIBAND, *[("Ethernet", "25 Gb/sec (1X EDR)")] * 2], {"NCCL_IB_HCA": "=mlx5_4:1"}),
        ([], {"NCCL_IB_DISABLE": "1"}),
    ],
)
def test_the_fastest_kind_is_taken_and_never_the_ports_that_manage_nvswitches(tmp_path, readable, cards, expected):
    ports = board(tmp_path, cards, readable)
    assert settings(node(infiniband=ports), node(2, infiniband=ports)) == {"GLOO_SOCKET_IFNAME": "eno1", **expected}


def test_what_rdma_needs_is_probed_and_its_lack_is_named(tmp_path):
    def warnings():
        probed = {key: probe_network.probe(tmp_path)[key] for key in ("libibverbs", "peermem")}
        driver, gpus = {"state": "ok", "kernel_module": "proprietary"}, [{**PCIE[0], "name": "A100"}]
        own = node(infiniband=[port("mlx5_0")], driver=driver, gpus=gpus, **probed)
        return plan_nccl(own, {"peer": node(2, infiniband=[port("mlx5_0")])}, "auto", {})["warnings"]

    library, module = warnings()
    assert ("on this host without libibverbs" in library, "nvidia-peermem" in module) == (True, True)
    files(tmp_path, {"usr/lib/x86_64-linux-gnu/libibverbs.so.1": "", "sys/module/nvidia_peermem/version": "580.95.05"})
    assert warnings() == []


@pytest.mark.parametrize(("torch", "names"), [("1.6.0", "=ens2,ens2"), ("1.7.1", "=ens2"), ("1.12.1", "=ens2")])
def test_the_nccl_of_an_old_torch_can_read_the_names(torch, names):
    own, peer = (node(last, nic("ens2", f"198.51.100.{last}/24", 100000)) for last in (1, 2))
    assert plan_nccl(own, {"peer": peer}, "auto", {}, ["2.6.0", torch])["settings"]["NCCL_SOCKET_IFNAME"] == names


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"acs": True}, {"NCCL_P2P_LEVEL": "NVL"}),
        ({"iommu": "translated"}, {"NCCL_P2P_LEVEL": "NVL"}),
        ({"iommu": "passthrough"}, {}),
        ({"acs": True, "gpus": NVLINK}, {}),
        ({"shm_mib": 64}, {"NCCL_SHM_DISABLE": "1"}),
        ({"kernel": "5.4.0-150"}, {"NCCL_P2P_LEVEL": "NVL", "NCCL_CUMEM_HOST_ENABLE": "0", "NCCL_DEBUG": "WARN"}),
        ({"kernel": "5.15.0"}, {}),
        ({"kernel": "3.10.0", "gpus": PCIE[:1], "shm_mib": 64}, {}),
    ],
)
def test_within_a_host(facts, expected):
    assert settings(node(**facts)) == expected


def test_the_users_values_win_in_the_inventory_the_environment_and_nccls_own_file(tmp_path):
    plan = plan_nccl(node(kernel="4.18.0", shm_mib=64), {}, "auto", {"NCCL_DEBUG": "INFO", "NCCL_SHM_DISABLE": None})
    files(tmp_path, {"etc/nccl.conf": conf_text(plan), "home/.nccl.conf": "NCCL_CUMEM_HOST_ENABLE=1\n"})
    generation = tmp_path / "generations/pytorch/1"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", generation], check=True)
    write_activation(generation, f"3.{sys.version_info.minor}", {})
    command = [generation / "bin/python", "-c", "import json, os; print(json.dumps(dict(os.environ)))"]
    seen = json.loads(subprocess.check_output(command, env={"HOME": str(tmp_path / "home"), "NCCL_P2P_LEVEL": "SYS"}))
    assert {name: seen[name] for name in seen if name.startswith("NCCL")} == {
        "NCCL_DEBUG": "INFO",
        "NCCL_P2P_LEVEL": "SYS",
    }


@pytest.mark.parametrize("count", [2, 3, 4, 7, 8, 9, 16])
def test_rounds_cover_the_pairs_with_no_rank_in_two_at_once(count):
    schedule = list(rounds(count))
    assert all(len({rank for pair in pairs for rank in pair}) == 2 * len(pairs) for pairs in schedule)
    ring = [(0, count - 1), *((rank, rank + 1) for rank in range(count - 1))]
    assert sorted(pair for pairs in schedule for pair in pairs) == sorted(
        combinations(range(count), 2) if count <= 8 else ring
    )


def test_the_pair_that_fails_is_found(monkeypatch):
    def worker(self, group, port, rank):
        return (0.0, "no result in 1 s") if {1, 3} <= set(group) else (5.0, None)

    monkeypatch.setattr(Collective, "_worker", worker)
    report = Collective([], "", "node", [Rank("node", "127.0.0.1", f"cuda:{index}") for index in range(4)], 1, 1).run()
    assert (report["ok"], report["bad_pairs"]) == (False, [["node cuda:1", "node cuda:3"]])
