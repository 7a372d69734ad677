"""The launchers, with a stand-in for torch that only counts GPUs. The scenarios run them with real packages."""

import json
import shlex
import subprocess
import sys

import pytest
from ansible_collections.gpufleet.stack.plugins.plugin_utils.envs import env_files
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.host import Card, Host
from support import files, host, plan

TORCH = """import os, types
cuda = types.SimpleNamespace(is_available=lambda: True, device_count=lambda: int(os.environ["COUNT"]))"""
REPORT = "import json, os, sys; print(json.dumps([dict(os.environ), sys.argv[1:]]) + '\\n', end='')"


@pytest.fixture
def launch(tmp_path):
    def run(stack, capability, gib, module, *arguments, count=4, **variables):
        described = Host("node", (Card("card", capability, gib << 10),) * 4, "550.54.14")
        (planned,) = plan(described, stack)["stacks"].values()
        own = {
            path.partition("site-packages/")[2]: text
            for path, text in env_files.files(planned).items()
            if "site-" in path
        }
        files(tmp_path, {**own, "torch.py": TORCH, "report.py": REPORT})
        command = [sys.executable, "-B", "-m", f"gpufleet_jobs.{module}", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env={"COUNT": str(count), **variables}, capture_output=True, text=True, check=False
        )

    return run


@pytest.mark.parametrize(
    ("capability", "gib", "yours", "count", "expected"),
    [
        ("6.1", 24, [], 4, "--distributed-world-size 4 --max-tokens 4096 --update-freq 2"),
        (
            "7.5",
            11,
            [],
            2,
            "--fp16 --distributed-world-size 2 --max-tokens 2048 --update-freq 8 --memory-efficient-fp16",
        ),
        ("7.5", 11, ["--batch-size=8"], 1, "--fp16 --distributed-world-size 1"),
        ("7.0", 32, ["--cpu", "--max-tokens", "9"], 4, ""),
    ],
)
def test_fairseqs_flags_fit_the_cards_that_the_job_was_given(launch, capability, gib, yours, count, expected):
    result = launch("fairseq==0.9.0", capability, gib, "fairseq_train", "data", *yours, "--dry-run", count=count)
    assert shlex.split(result.stdout) == ["fairseq-train", *expected.split(), "data", *yours]


def test_a_flag_that_the_release_lacks_is_explained(launch):
    result = launch("fairseq==0.9.0", "7.0", 16, "fairseq_train", "--checkpoint-activations")
    assert (result.returncode, "came after 0.10.2" in result.stderr) == (1, True)


def test_accumulation_keeps_the_effective_batch(launch):
    arguments = [
        "--mode=accumulate",
        "--trainer-flags",
        "--env=A=b c",
        "report.py",
        "--gradient_accumulation_steps",
        "3",
        "--fp16",
    ]
    seen, flags = json.loads(
        launch("transformers", "8.0", 40, "launch", *arguments, CUDA_VISIBLE_DEVICES="4,5,6,7").stdout
    )
    assert (seen["CUDA_VISIBLE_DEVICES"], seen["A"]) == ("4", "b c")
    assert {"--gradient_accumulation_steps=12", "--dataloader_drop_last=True", "--ddp_bucket_cap_mb=50"} <= set(flags)
    assert "--bf16=True" not in flags


def test_independent_processes_get_a_gpu_and_a_folder_each_and_it_says_so(launch):
    result = launch(
        "transformers",
        "7.0",
        16,
        "launch",
        "--mode=independent",
        "--trainer-flags",
        "report.py",
        "--output_dir=out",
        count=2,
    )
    runs = {seen["CUDA_VISIBLE_DEVICES"]: set(flags) for seen, flags in map(json.loads, result.stdout.splitlines())}
    assert all(
        {f"--output_dir=out/replica-{gpu}", f"--seed={42 + int(gpu)}", "--fp16=True"} <= runs[gpu] for gpu in "01"
    )
    assert "trains separate models" in result.stderr


def test_a_failed_replica_fails_the_launcher(launch):
    assert launch("transformers", "7.0", 16, "launch", "--mode=independent", "gone.py", count=2).returncode == 1


def test_ddp_sets_its_variables_ahead_of_python_and_yours_win(launch):
    line = launch("transformers==4.28.1", "7.0", 16, "launch", "--dry-run", "train.py", NCCL_DEBUG="INFO").stdout
    assert line.startswith("NCCL_DEBUG=INFO NCCL_ASYNC_ERROR_HANDLING=1 ")
    assert "torch.distributed.run --nproc_per_node=4" in line


@pytest.mark.parametrize(
    ("stack", "capability", "count", "message"),
    [({"name": "verl", "extras": ["vllm"]}, "7.5", 1, "its critic needs bfloat16"), ("verl", "6.1", 0, "needs a GPU")],
)
def test_ppo_is_refused_where_it_cannot_run(launch, stack, capability, count, message):
    result = launch(stack, capability, 16, "verl_gsm8k", "ppo", count=count)
    assert (result.returncode, message in result.stderr) == (2, True)


def test_hydra_gets_its_overrides_in_one_run_and_yours_last(launch, tmp_path):
    files(tmp_path, {"verl/trainer/main_ppo.py": REPORT})
    stack = {"name": "verl", "extras": ["megatron"]}
    _, given = json.loads(launch(stack, "8.0", 80, "verl_train", "a=1", "--cfg", "job", "~b").stdout)
    assert given[-5:] == ["a=1", "~b", "--config-name=ppo_megatron_trainer", "--cfg", "job"]


def test_another_vendors_cards_are_picked_by_its_own_variable(tmp_path):
    (planned,) = plan(host("Ascend 910B", machine="aarch64"), "transformers")["stacks"].values()
    own = {
        path.partition("site-packages/")[2]: text for path, text in env_files.files(planned).items() if "site-" in path
    }
    files(tmp_path, {**own, "torch.py": TORCH.replace("cuda", "npu")})
    command = [sys.executable, "-B", "-m", "gpufleet_jobs.launch", "--mode=single", "--dry-run", "train.py"]
    variables = {"COUNT": "2", "ASCEND_RT_VISIBLE_DEVICES": "5,6"}
    assert subprocess.check_output(command, cwd=tmp_path, env=variables, text=True).startswith(
        "ASCEND_RT_VISIBLE_DEVICES=5 "
    )
