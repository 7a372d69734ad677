import pytest
from support import host, plan

# GPU, driver, OS, torch, variant, and the kind of conflict if they do not work together.
BUILDS = [
    ("Tesla K80", "470.82.01", "ubuntu18.04", "1.11.0", "cu113", None),
    ("Tesla K80", "470.82.01", "ubuntu20.04", "2.7.1", "cu118", None),
    ("Tesla K40m", "470.82.01", "ubuntu20.04", "1.13.1", "cu117", "arch"),
    ("Tesla M60", "550.90.07", "debian12", "2.9.1", "cu126", None),
    ("Tesla P40", "450.80.02", "centos7", "2.6.0", "cu118", None),
    ("Tesla P40", "450.51.06", "centos7", "2.6.0", "cu118", "driver"),
    ("Tesla P40", "450.51.06", "centos7", "1.7.1", "cu110", None),
    ("Tesla P4", "580.65.06", "debian13", "2.9.0", "cu130", "arch"),
    ("TITAN V", "570.86.15", "rocky9", "2.7.0", "cu128", "arch"),
    ("TITAN V", "570.86.15", "rocky9", "2.10.0", "cu128", None),
    ("TITAN V", "570.86.15", "rocky9", "2.11.0", "cu128", "arch"),
    ("TITAN V", "595.58.03", "rocky9", "2.10.0", "cu126", "driver_lacks_gpu"),
    ("RTX 2080 Ti", "440.100", "ubuntu18.04", "1.9.0", "cu102", None),
    ("RTX 2080 Ti", "525", "ubuntu18.04", "2.6.0", "cu124", None),
    ("RTX 2080 Ti", "525.53", "ubuntu18.04", "2.6.0", "cu124", "driver"),
    ("RTX 2080 Ti", "535.54.03", "ubuntu18.04", "2.6.0", "cu126", "glibc"),
    ("A40", "510.47.03", "rocky8", "1.7.1", "cu110", None),
    ("A30", "510.47.03", "rocky8", "1.12.1", "cu102", "arch"),
    ("L4", "470.82.01", "debian11", "2.0.1", "cu118", "driver_lacks_gpu"),
    ("L4", "535.54.03", "debian11", "2.3.0", "cu124", "no_such_wheel"),
    ("L4", "535.54.03", "debian11", "2.3.7", "cu121", "no_such_wheel"),
    ("H100", "535.54.03", "ubuntu22.04", "2.0.1", "cu117", "arch"),
    ("H100", "575.57.08", "ubuntu22.04", "2.13.0", "cu129", None),
    ("H100", "575.57.08", "ubuntu22.04", "2.13.0", "cu130", "driver"),
    ("B200", "570.86.15", "ubuntu24.04", "2.7.0", "cu128", None),
    ("RTX 5080", "570.86.15", "ubuntu24.04", "2.6.0", "cu126", "arch"),
    ("RTX 5080", "565.57.01", "ubuntu24.04", "2.8.0", "cu128", "driver_lacks_gpu"),
]


@pytest.mark.parametrize(("gpu", "driver", "os", "torch", "variant", "kind"), BUILDS)
def test_a_pinned_build_works_or_is_refused_for_its_one_cause(gpu, driver, os, torch, variant, kind):
    result = plan(host(gpu, driver=driver, os=os), torch=torch, variant=variant)
    assert [conflict["kind"] for conflict in result["conflicts"]] == ([kind] if kind else [])
    assert result["status"] == ("refused" if kind else "ok")


@pytest.mark.parametrize(
    ("described", "stack", "expected"),
    [
        (host("P40", driver="535.183.01"), "verl", "0.5.0 3.10 2.6.0 cu118 float32 eager hf"),
        (host("2080 Ti", driver="550.90.07"), "verl", "0.5.0 3.10 2.6.0 cu124 float32 eager hf"),
        (host("A100", driver="470.82.01"), "verl", "0.5.0 3.10 2.6.0 cu118 bfloat16 sdpa hf"),
        (host("A100", driver="550.90.07"), "verl", "0.6.1 3.12 2.8.0 cu128 bfloat16 sdpa vllm"),
        (host("5090", driver="580.95.05"), "verl", "0.9.1 3.12 2.11.0 cu130 bfloat16 sdpa vllm"),
        (host("P40", "H100"), "verl", "0.5.0 3.10 2.6.0 cu124 float32 eager hf"),
        (host("P100"), "fairseq", "0.12.2 3.8 2.4.1 cu118 float16"),
        (host("5090"), "fairseq", "0.12.2 3.10 2.8.0 cu128 float16"),
        (host("K80"), "pytorch", "3.12 2.3.1 cu118 float32 eager"),
        (host("P40"), "pytorch", "3.12 2.14.1 cu126 float32 eager"),
        (host("T4", os="centos7"), "pytorch", "3.12 2.6.0 cu124 float16 eager"),
        (host("H100"), "pytorch", "3.12 2.16.0 cu132 bfloat16 sdpa"),
        (host("GH200", driver="570.86.15", machine="arm64"), "pytorch", "3.12 2.14.1 cu126 bfloat16 sdpa"),
        (host("none"), "pytorch", "3.12 2.16.0 cpu float32 eager"),
    ],
)
def test_what_is_chosen_unasked(described, stack, expected):
    chosen = plan(described, stack)["stacks"][stack]
    pins = [chosen["pins"][key] for key in (stack, "python", "torch", "variant") if key in chosen["pins"]]
    assert " ".join([*pins, *chosen["settings"].values()]) == expected


def test_sources_limit_the_build_and_the_plan_says_so():
    stack = plan(host("P40", driver="535.183.01"), "verl", sources=["pypi"])["stacks"]["verl"]
    assert (stack["pins"]["variant"], stack["pins"]["source"]) == ("cu124", "pypi")
    assert "2.6.0+cu118 is only on PyTorch's index" in stack["reasons"]["variant"]


@pytest.mark.parametrize(
    ("gpus", "pins", "targets"),
    [
        (["P40", "A100", "P40"], {}, "6.1;8.0"),
        (["4090"], {"torch": "1.13.1"}, "8.6"),  # nvcc 11.7 does not know sm_89
        (["H100", "5090"], {}, "9.0;12.0"),
    ],
)
def test_the_architecture_list(gpus, pins, targets):
    assert plan(host(*gpus), **pins)["stacks"]["pytorch"]["environment"]["TORCH_CUDA_ARCH_LIST"] == targets


@pytest.mark.parametrize(
    ("described", "advice"),
    [
        (host("K80"), (470, "proprietary")),
        (host("P40", "H100"), (580, "proprietary")),
        (host("5090"), (580, "open")),
        (host("T4", os="centos7"), (550, "proprietary")),
    ],
)
def test_a_driver_is_recommended_where_there_is_none(described, advice):
    result = plan(described)
    assert (result["recommended_driver"]["branch"], result["recommended_driver"]["kernel_module"]) == advice
    assert result["driver"] is None


@pytest.mark.parametrize(
    ("described", "stack", "pins", "message", "way_out"),
    [
        (host("P40", "5090"), "pytorch", {}, "proprietary kernel module", "another host"),
        (host("K80", "L4"), "pytorch", {}, "up to branch 470", "another host"),
        (host("K40"), "pytorch", {}, "runs on Tesla K40", "pin variant=cpu"),
        (host("P40"), "pytorch", {"torch": "2.16.0"}, "runs on Tesla P40 (6.1)", "pin torch=2.14.1;"),
        (host("P40"), "verl", {"dtype": "bf16"}, "bfloat16 needs compute capability 8.0", "drop the dtype pin"),
        (host("P40"), "verl==0.9.1", {}, ">=8.0", "ask for verl==0.5.0"),
        (host("P40"), {"name": "verl", "extras": "vllm"}, {}, "vllm needs compute capability 7.0", "drop the vllm"),
        (host("A100"), "fairseq", {"python": "3.12"}, "Python 3.9 or 3.10", "pin python=3.10"),
        (host("A100"), "pytorch", {"torch": "2.6.0+cu118", "gcc": 13}, "gcc 9 to 11", "pin gcc=11"),
        (host("V100", driver="384.81"), "pytorch", {}, "this host has 384.81", "up to branch 580"),
    ],
)
def test_a_refusal_names_the_facts_and_the_smallest_change(described, stack, pins, message, way_out):
    result = plan(described, stack, **pins)
    assert (result["status"], result["stacks"]) == ("refused", {})
    assert message in result["conflicts"][0]["message"]
    assert way_out in result["conflicts"][0]["way_out"]


def test_reasons_say_what_held_a_choice_back():
    assert "runs on Tesla P40 (6.1)" in plan(host("P40"))["stacks"]["pytorch"]["reasons"]["torch"]
    assert "cuDNN 9.1" in plan(host("K80"))["stacks"]["pytorch"]["reasons"]["torch"]


def test_what_runs_but_not_well_is_a_warning():
    assert "convolutions will fail" in plan(host("K80"), torch="2.7.1")["stacks"]["pytorch"]["warnings"][0]
    assert "1/64" in plan(host("P40"), dtype="fp16")["stacks"]["pytorch"]["warnings"][0]
    assert "not in the catalogue" in plan(host("10.7"))["warnings"][0]


def test_hosts_with_one_plan_share_a_lock_request():
    one, other = (
        plan(described, "verl")["stacks"]["verl"]["install"]["lock_request"]
        for described in (host("P40", driver="535", os="ubuntu20.04"), host("M40", driver="550", os="debian13"))
    )
    assert one == other
