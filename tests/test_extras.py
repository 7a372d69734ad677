import runpy

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common import patching
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.extensions import recipes
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.host import Card, Host
from support import files, host, plan

EXTRAS = ["vllm", "flash-attn", "megatron", "apex"]


def verl(gpu, driver="550.54.14", **entry):
    return plan(host(gpu, driver=driver), {"name": "verl", **entry})


@pytest.mark.parametrize(
    ("gpu", "taken", "settings"),
    [
        ("P40", ["apex"], {"dtype": "float32", "attention": "eager", "rollout": "hf"}),
        ("V100", ["apex", "vllm"], {"dtype": "float16", "attention": "eager", "rollout": "vllm"}),
        (
            "A100",
            sorted(EXTRAS),
            {"dtype": "bfloat16", "attention": "flash_attention_2", "rollout": "vllm", "trainer": "megatron"},
        ),
        ("none", [], {"dtype": "float32", "attention": "eager", "rollout": "hf"}),
    ],
)
def test_optional_extras_are_taken_where_they_run(gpu, taken, settings):
    stack = verl(gpu, optional_extras=EXTRAS)["stacks"]["verl"]
    assert (stack["extras"], stack["settings"]) == (taken, settings)
    assert {warning.split()[0] for warning in stack["warnings"] if "left out" in warning} == set(EXTRAS) - set(taken)


def test_the_last_override_decides_padding_removal():
    for extras, value in (([], "False"), (["flash-attn"], "True")):
        arguments = verl("A100", extras=extras)["stacks"]["verl"]["arguments"]
        assert dict(item.split("=") for item in arguments)["actor_rollout_ref.model.use_remove_padding"] == value


@pytest.mark.parametrize("entry", [{"extras": ["sglang"]}, {"pins": {"rollout": "sglang"}}])
def test_sglang_replaces_vllm_and_brings_a_toolkit(entry):
    stack = verl("H100", "580.65.06", **entry)["stacks"]["verl"]
    assert (stack["pins"]["sglang"], "vllm" in stack["pins"], stack["install"]["toolkit"]) == (
        "0.5.5",
        False,
        "cuda-12.8",
    )


def test_flash_attn_needs_cuda_12():
    (conflict,) = verl("A100", extras=["flash-attn"], pins={"cuda": "11.8"})["conflicts"]
    assert "does not compile with CUDA 11" in conflict["message"]


def test_flash_attn_is_compiled_for_the_hosts_gpus_alone():
    stack = plan(host("8.6", "9.0", driver="550.54.14"), {"name": "verl", "extras": ["flash_attn"]})["stacks"]["verl"]
    assert recipes.builds(stack, None)[0]["variables"]["FLASH_ATTN_CUDA_ARCHS"] == "80;90"


def test_transformer_engine_keeps_the_wheel_that_was_compiled(tmp_path):
    stack = plan(host("A100", driver="550.54.14"), {"name": "verl", "extras": ["megatron"]})["stacks"]["verl"]
    setup = "class Wheel(Base):\n    def run(self):\n        if FORCE_BUILD:\n            super().run()\n\n"
    setup += "        return 'fetched'\n"
    patching.apply(recipes.builds(stack, None)[0]["patch"], files(tmp_path, {"setup.py": setup}))
    names = {"FORCE_BUILD": True, "Base": type("Base", (), {"run": lambda _: "compiled"})}
    assert runpy.run_path(str(tmp_path / "setup.py"), names)["Wheel"]().run() == "compiled"


def test_colossalais_kernels_can_be_chosen():
    stack = plan(host("A100", driver="550.54.14"), "colossalai")["stacks"]["colossalai"]
    assert recipes.builds(stack, None, ["moe_cuda"])[0]["modules"] == [
        "colossalai._C.fused_optim_cuda",
        "colossalai._C.moe_cuda",
    ]
    with pytest.raises(InputError, match="did you mean 'moe_cuda'"):
        recipes.builds(stack, None, ["moe"])


@pytest.mark.parametrize(
    ("memories", "micro_batch"), [([11264], 1), ([23040, 81920], 2), ([40960], 4), ([81559] * 8, 8), ([None], 1)]
)
def test_a_job_fits_the_smallest_gpu(memories, micro_batch):
    described = Host("node", tuple(Card("card", "8.0", memory) for memory in memories), "550.54.14")
    job = plan(described, "verl")["stacks"]["verl"]["job"]
    assert (job["gpus"], job["micro_batch"]) == (len(memories), micro_batch)


@pytest.mark.parametrize(
    "job", [{"micro_batch": 0}, {"micro_batch": "two"}, {"offload": "maybe"}, {"actor_lr": "nan"}, {"micro": 1}]
)
def test_a_wrong_job_setting_is_refused(job):
    with pytest.raises(InputError, match="job setting"):
        verl("A100", job=job)


@pytest.mark.parametrize(("memories", "warned"), [([11264], True), ([11264] * 2, False), ([16384], False)])
def test_one_small_gpu_is_told_that_the_default_model_does_not_fit(memories, warned):
    described = Host("node", tuple(Card("card", "7.5", memory) for memory in memories), "550.54.14")
    assert bool(plan(described, "verl")["stacks"]["verl"]["warnings"]) == warned
