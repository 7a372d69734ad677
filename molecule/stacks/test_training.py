"""Each stack trains with its real packages."""

import json
import re

import pytest
from lab import PREFIX, connect, gpufleet, inside

SHARED_PREFIX = "/home/shared/gpufleet"
STALL = """
import time, torch
from gpufleet_jobs.trainer import StallWatch, training_arguments
from transformers import Trainer

class Slow(torch.nn.Linear):
    calls = 0
    def forward(self, x):
        self.calls += 1
        time.sleep(6 * (self.calls == 5))
        return {"loss": super().forward(x).pow(2).mean()}

arguments = training_arguments("out", max_steps=4, report_to=[], dataloader_num_workers=0)
Trainer(model=Slow(1, 1), args=arguments, train_dataset=[{"x": torch.ones(1)}] * 999, callbacks=[StallWatch(3)]).train()
"""


@pytest.fixture(scope="module")
def checks():
    hosts = gpufleet("verify", "--train", "-l", "bare:a100")
    reports = {(name, report["name"]): report for name, host in hosts.items() for report in host["verification"]}
    assert {report["status"] for report in reports.values()} == {"not verified on a GPU"}
    found = {key: {check["name"]: check["detail"] for check in report["checks"]} for key, report in reports.items()}
    print(json.dumps({" ".join(key): details for key, details in found.items()}, indent=1))
    return found


def falls(detail):
    first, last = map(float, re.search(r"loss fell from ([\d.]+) to ([\d.]+)", detail).groups())
    return last < 0.8 * first


@pytest.mark.parametrize("env", ["fairseq", "fairseq-2019", "fairseq-oldest"])
def test_old_fairseq_trains_and_generates(checks, env):
    assert falls(checks["bare", env]["fairseq-train"])
    assert checks["bare", env]["fairseq-generate"] == "8 translations"


@pytest.mark.parametrize(("name", "torch"), [("bare", "1.12.1"), ("a100", "2.10.0")])
def test_transformers_trains_in_two_processes(checks, name, torch):
    details = checks[name, "transformers"]
    assert details["torch"].startswith(f"torch {torch},")
    assert falls(details["transformers-train"])
    assert "2 processes" in details["transformers-train"]


@pytest.mark.parametrize(("name", "prefix"), [("bare", SHARED_PREFIX), ("a100", PREFIX)])
def test_a_stalled_step_is_reported_once_with_its_stack(name, prefix):
    script = f"cat >s.py <<'E'\n{STALL}\nE\ngpufleet-launch --mode accumulate --processes 2 s.py 2>&1"
    output = inside(connect(name), "transformers", script, prefix)
    assert re.findall(r"step (\d) has stalled on rank 0", output) == ["3"]  # two calls to a step
    assert "in forward" in output


def test_colossalai_has_its_kernel_for_the_planned_gpu_and_its_booster_trains(checks):
    library = f"{PREFIX}/envs/colossalai/lib/python3.10/site-packages/colossalai/_C/fused_optim_cuda*.so"
    assert set(re.findall(r"sm_\d+", inside(connect("a100"), "colossalai", f"cuobjdump -lelf {library}"))) == {"sm_80"}
    details = checks["a100", "colossalai"]
    assert "Colossal-AI version: 0.5.0" in details["colossalai-report"]
    assert details["colossalai-optimiser"].startswith("it loads")
    assert falls(details["colossalai-booster"])


def test_another_build_of_its_kernel_gets_a_generation_of_its_own():
    host, folder = connect("a100"), f"{PREFIX}/generations/colossalai"
    host.check_output(f"""sed -i 's/"key": "/&other-/' {folder}/1/etc/gpufleet/wheels/*.json""")
    assert gpufleet("apply", "-l", "a100")["a100"]["environments"]["colossalai"]["generation"] == f"{folder}/2"
    assert host.file(f"{PREFIX}/envs/colossalai").linked_to == f"{folder}/2"
    assert host.check_output(f"grep -l other- {folder}/*/etc/gpufleet/wheels/*.json | xargs dirname | uniq") == (
        f"{folder}/1/etc/gpufleet/wheels"
    )
    assert gpufleet("apply", "-l", "a100")["a100"]["changed"] is False


def test_a_stack_of_ones_own_runs_its_own_check(checks):
    assert checks["bare", "vision"]["vision"] == "one of two boxes is kept"


def test_a_broken_environment_fails_with_its_cause():
    site = f"{SHARED_PREFIX}/envs/transformers/lib/python3.10/site-packages"
    connect("bare").check_output(f"mv {site}/xxhash {site}/xxhash.kept")
    try:
        host = gpufleet("verify", "--train", "-l", "bare", "--stack", "transformers", check=False)["bare"]
    finally:
        connect("bare").check_output(f"mv {site}/xxhash.kept {site}/xxhash")
    assert (host["status"], "No module named 'xxhash'" in host["error"]) == ("failed", True)
