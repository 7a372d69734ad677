"""The host that `ansible-playbook site.yml -l p40_nodes` provisioned."""

import json
import re

import pytest
import yaml
from lab import PREFIX, WORK, connect, gpufleet, inside

STACKS = ["verl", "fairseq"]
FAIRSEQ = """
for split in train valid test; do
    seq 1000 37 12000 | sed 's/./& /g' >$split.src
    tr 0-9 a-j <$split.src >$split.tgt
done
sed -i '6,$d' test.src test.tgt valid.src valid.tgt
fairseq-preprocess -s src -t tgt --trainpref train --validpref valid --testpref test --destdir bin
gpufleet-fairseq-train bin --cpu --arch transformer_tiny --optimizer adam --lr 2e-3 --max-tokens 400 --max-epoch 6 \
    --num-workers 0 --no-epoch-checkpoints --log-format json 2>&1
fairseq-generate bin --cpu --path checkpoints/checkpoint_last.pt --beam 2 --max-len-b 8 --num-workers 0
"""
COMPILE = """import torch
from torch._inductor import metrics
print(torch.compile(lambda x: x * 2 + 1)(torch.ones(2)).tolist(), metrics.generated_kernel_count)
"""


@pytest.fixture(scope="module")
def p40():
    return connect("p40")


@pytest.mark.parametrize("stack", STACKS)
def test_torch_holds_code_that_runs_on_6_1(p40, stack):
    flags = inside(p40, stack, "python -c 'import torch; print(torch._C._cuda_getArchFlags())'").split()
    assert {"sm_60", "sm_61"} & set(flags)


@pytest.mark.parametrize("stack", STACKS)
def test_exactly_the_lock_is_installed(p40, stack):
    (path,) = WORK.glob(f"locks/locks/{stack}-*.json")
    locked = {(row["name"], row["version"]) for row in json.loads(path.read_text())["wheels"]}
    listed = json.loads(inside(p40, stack, "uv pip list --system --format=json"))
    assert {(row["name"], row["version"]) for row in listed} == locked
    assert not {"vllm", "flash-attn"} & {name for name, _ in locked}
    assert "://" not in path.read_text()


def test_verls_trainer_accepts_the_generated_settings(p40):
    output = p40.check_output(f"{PREFIX}/envs/verl/bin/gpufleet-verl trainer.total_epochs=3 --cfg job")
    config = yaml.safe_load(output)
    worker = config["actor_rollout_ref"]
    assert (worker["rollout"]["name"], worker["actor"]["use_torch_compile"]) == ("hf", False)
    assert worker["actor"]["fsdp_config"]["mixed_precision"]["param_dtype"] == "float32"
    assert config["trainer"]["total_epochs"] == 3


def test_fairseq_preprocesses_trains_and_generates(p40):
    output = inside(p40, "fairseq", FAIRSEQ)
    losses = [float(loss) for loss in re.findall(r'"train_loss": "([\d.]+)"', output)]
    assert losses[-1] < 0.8 * losses[0]
    assert len(re.findall(r"^H-\d", output, re.MULTILINE)) == 5


def test_torch_compile_works_though_the_host_has_no_compiler(p40):
    assert not p40.exists("gcc")
    # Triton cannot run on a P40, so its plans turn torch.compile off. A job on the CPU may turn it on.
    for report in gpufleet("apply", "-l", "p40")["p40"]["verification"]:
        assert report["not_checked"] == ["torch.compile, since this environment sets TORCHDYNAMO_DISABLE=1"]
    command = f"TORCHDYNAMO_DISABLE=0 {PREFIX}/envs/fairseq/bin/python -c %s"
    assert p40.check_output(command, COMPILE) == "[3.0, 3.0] 1"


@pytest.mark.slow
def test_conda_activates_it_with_its_variables(p40):
    assert not p40.exists("conda")
    script = f"""set -e; cd "$(mktemp -d -p ~)"
        python3 -m tarfile -e {PREFIX}/cache/downloads/*/micromamba-* .
        bin/micromamba create -qy -r "$PWD/root" -p "$PWD/conda" -c conda-forge conda >&2
        . conda/etc/profile.d/conda.sh
        conda activate {PREFIX}/envs/verl; echo $VERL_DTYPE $TORCH_CUDA_ARCH_LIST $(python -V)
        conda deactivate; echo ${{VERL_DTYPE-unset}}"""
    assert re.fullmatch(r"float32 6\.1 Python 3\.10\.\d+\nunset", p40.check_output(script))


@pytest.mark.slow
def test_verify_does_the_work_and_does_not_claim_a_gpu():
    reports = {report["name"]: report for report in gpufleet("verify", "-l", "p40")["p40"]["verification"]}
    assert [(reports[stack]["status"], reports[stack]["reused"]) for stack in STACKS] == [
        ("not verified on a GPU", False)
    ] * 2
    assert [reports[stack]["checks"][-1]["name"] for stack in STACKS] == ["verl-step", "fairseq-generate"]
    assert gpufleet("status", "-l", "p40")["p40"]["drift"] == []


@pytest.mark.slow
def test_verify_notices_a_lost_patch(p40):
    rollout = f"{PREFIX}/envs/verl/lib/python3.10/site-packages/verl/workers/rollout/hf_rollout.py"
    p40.check_output(f"sed -i.kept 's/1,  # the trainer has/self.config.n,  #/' {rollout}")
    try:
        host = gpufleet("verify", "-l", "p40", "--stack", "verl", check=False)["p40"]
    finally:
        p40.check_output(f"mv {rollout}.kept {rollout}")
    assert (host["status"], "8 answers where 4 were asked for" in host["error"]) == ("failed", True)
