import json
import subprocess
import sys
from itertools import combinations

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.activation import write_activation
from ansible_collections.gpufleet.stack.plugins.module_utils.collective import Collective, Rank, rounds
from ansible_collections.gpufleet.stack.plugins.plugin_utils.nccl import conf_text, plan_nccl
from support import files

PCIE, NVLINK = ([{"visible": True, "links": {f"GPU{1 - index}": link}} for index in (0, 1)] for link in ("PHB", "NV12"))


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


def test_rdma_only_where_every_peer_has_a_port_up():
    both = node(infiniband=[port("mlx5_0"), port("mlx5_1", "Ethernet")], memlock_mib=8)
    assert settings(both, node(2, infiniband=[port("mlx5_0", active=False)]))["NCCL_IB_DISABLE"] == "1"
    plan = plan_nccl(both, {"peer": node(2, infiniband=[port("mlx5_0", "Ethernet")])}, "auto", {})
    assert (plan["settings"]["NCCL_IB_HCA"], "locked memory" in plan["warnings"][0]) == ("=mlx5_1:1", True)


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
