"""The five shipped setups, on the hosts that they are for; and what how-tos for them get wrong."""

import pytest
import yaml
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.extensions.apex import plan_apex
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import parse_stacks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver.solver import solve
from support import CATALOGUE, ROOT, host, plan

P40 = host("P40", driver="535.183.01", os="ubuntu20.04")
A100S = host(*["A100"] * 4, driver="560.35.03", os="ubuntu20.04")
CENTOS = host("V100", "V100", driver="450.80.02", os="centos7")


def variables(setup, group):
    return yaml.safe_load((ROOT / "inventories" / setup / "hosts.yml").read_text())[group]["vars"]


def stacks(setup, group, described):
    given = variables(setup, group)
    requests = parse_stacks(given["gpufleet_stacks"], CATALOGUE, given.get("gpufleet_pins"))
    result = solve(described, requests, ["pypi", "pytorch"], CATALOGUE)
    assert result["conflicts"] == []
    return result["stacks"]


def builds(planned):
    return {name: f"{s['pins'][s['stack']]} {s['pins']['torch']}+{s['pins']['variant']}" for name, s in planned.items()}


@pytest.mark.parametrize("gpu", ["P40", "RTX 2080 Ti"])
def test_verl_on_old_cards(gpu):
    planned = stacks("verl-p40", "p40_nodes", host(gpu, driver="535.183.01", os="ubuntu20.04"))
    verl = planned["verl"]
    assert builds(planned) == {"verl": "0.5.0 2.6.0+cu118"}
    assert verl["settings"] == {"dtype": "float32", "attention": "eager", "rollout": "hf"}
    assert [warning.split()[0] for warning in verl["warnings"]] == ["vllm", "sglang", "flash-attn", "megatron"]
    wanted = {"micro_batch": 1, "prompt_tokens": 256, "response_tokens": 256, "actor_lr": 1e-6, "critic_lr": 1e-5}
    assert wanted.items() <= verl["job"].items()


def test_verl_on_each_cuda_line():
    planned = stacks("verl-cuda-lines", "a100_nodes", A100S)
    assert builds(planned) == {
        "verl-cu118": "0.5.0 2.6.0+cu118",
        "verl-cu121": "0.5.0 2.5.1+cu121",
        "verl-cu124": "0.5.0 2.6.0+cu124",
        "verl-cu126": "0.5.0 2.6.0+cu126",
    }
    assert {stack["job"]["gpus"] for stack in planned.values()} == {4}


def test_colossalai_by_each_route():
    planned = stacks("colossalai", "gpu_nodes", host("V100", driver="550.54.14", os="rocky8"))
    assert set(builds(planned).values()) == {"0.5.0 2.5.1+cu124", "2025.7.12 2.5.1+cu124"}
    release, nightly, source, docker = (stack["install"] for stack in planned.values())
    assert (release["kernels"], nightly["kernels"], nightly["toolkit"]) == (["colossalai-kernels"], [], "cuda-12.4")
    assert "colossalai-nightly==2025.7.12" in nightly["lock_request"]["requirements"]
    assert (source["lock_request"]["git"]["commit"], docker["docker"]) == ("v0.5.0", {"base": "debian:12"})
    assert planned["colossalai"]["environment"]["CUDA_DEVICE_MAX_CONNECTIONS"] == "1"
    pins = stacks("colossalai", "npu_nodes", host("Ascend 910B", machine="aarch64"))["colossalai"]["pins"]
    assert (pins["torch_npu"], pins["cann"], pins["transformers"]) == ("2.5.1.post1", "8.2.RC1", "4.51.3")


def test_fairseq_on_centos_7():
    planned = stacks("fairseq-centos7", "centos7_nodes", CENTOS)
    assert builds(planned) == {
        "fairseq": "0.10.2 1.9.0+cu111",
        "fairseq-0.9": "0.9.0 1.6.0+cu101",
        "fairseq-0.8": "0.8.0 1.5.0+cu101",
    }
    assert {stack["install"]["lock_request"]["glibc"] for stack in planned.values()} == {"2.17"}
    for commit, chosen in ((None, "22.03"), ("3fe10b5", "3fe10b5597ba14a748ebb271a6ab97c09c5701ac")):
        apex = plan_apex(planned["fairseq"], planned["fairseq"]["install"]["apex"], None, commit)
        assert (apex["source"]["commit"], len(apex["switches"])) == (chosen, 4)


@pytest.mark.parametrize(
    ("group", "driver", "build", "datasets"),
    [
        ("driver_510", "510.108.03", "4.28.1 1.12.1+cu116", "2.11.0"),
        ("driver_470", "470.199.02", "4.31.0 2.0.1+cu117", "2.14.4"),
    ],
)
def test_transformers_on_an_old_kernel(group, driver, build, datasets):
    planned = stacks("transformers-old-kernel", group, host("RTX 3090", "RTX 3090", driver=driver, os="ubuntu18.04"))
    assert (builds(planned)["transformers"], planned["transformers"]["pins"]["datasets"]) == (build, datasets)


@pytest.mark.parametrize(
    ("described", "stack", "says", "offers"),
    [
        (P40, {"name": "verl", "extras": ["vllm"]}, "compute capability", "drop the vllm extra"),
        (P40, {"name": "verl", "extras": ["sglang"]}, "compute capability", "drop the sglang extra"),
        (P40, {"name": "verl", "pins": {"dtype": "bf16"}}, "needs compute capability 8.0", "drop the dtype pin"),
        (P40, {"name": "colossalai"}, "needs compute capability >=7.0", "use another host or stack"),
        (A100S, {"name": "verl", "pins": {"torch": "2.1.0+cu118"}}, "needs torch >=2.4", "torch 2.4.1+cu118"),
        (A100S, {"name": "verl", "pins": {"torch": "2.2.0+cu121"}}, "needs torch >=2.4", "torch 2.4.1+cu121"),
        (A100S, {"name": "verl", "pins": {"torch": "2.3.0+cu124"}}, "no x86_64 wheel", "torch 2.4.1+cu124"),
        (A100S, {"name": "verl", "pins": {"torch": "2.4.0+cu126"}}, "no x86_64 wheel", "torch 2.4.0+cu124"),
        (A100S, {"name": "colossalai", "pins": {"python": "3.7"}}, "Python 3.9 or 3.10", "pin python=3.9"),
        (CENTOS, {"name": "fairseq==0.9.0", "pins": {"torch": "1.6.0"}}, "beam search", "torch 1.5.1"),
    ],
)
def test_what_cannot_work_is_named_with_the_nearest_thing_that_does(described, stack, says, offers):
    conflict = plan(described, stack)["conflicts"][0]
    assert says in conflict["message"]
    assert offers in conflict["way_out"]


@pytest.mark.parametrize(
    ("stack", "message"),
    [("verl==0.1.3", "unknown verl version '0.1.3'; did you mean"), ({"name": "verl", "extras": ["apx"]}, "'apex'")],
)
def test_what_does_not_exist_is_named(stack, message):
    with pytest.raises(InputError, match=message):
        plan(P40, stack)


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("NCCL_SOCKET_IFNAME", "^docker0", "lets loopback in"),
        ("NCCL_SOCKET_IFNAME", "^docker0,lo", None),
        ("NCCL_SOCKET_IFNAME", "eth0", None),
        ("NCCL_IB_DISABLE", "1", "sockets"),
        ("NCCL_DEBUG", "INFO", "WARN"),
        ("MAX_JOB", "32", "MAX_JOBS"),
        ("VLLM_DTYPE", "float32", "pin dtype"),
        ("TRITON_MAX_SHARED_MEMORY", "49152", "the limit is the GPU's"),
    ],
)
def test_variables_that_do_not_do_what_they_say(name, value, advice):
    warnings = plan(P40, {"name": "verl", "environment": {name: value}})["stacks"]["verl"]["warnings"]
    assert [advice in warning for warning in warnings] == ([True] if advice else [])
