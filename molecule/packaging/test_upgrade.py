"""A real training job, through two upgrades, a rollback and a gc."""

import json
import subprocess

from lab import PREFIX, WORK, connect, gpufleet

JOB = """
import select, sys, torch
torch.manual_seed(0)
model, data = torch.nn.Linear(8, 1), torch.randn(64, 8)
optimiser, losses = torch.optim.SGD(model.parameters(), 0.01), []
while not select.select([sys.stdin], [], [], 0.05)[0]:
    optimiser.zero_grad()
    (loss := (model(data) - data.sum(1, keepdim=True)).square().mean()).backward()
    optimiser.step()
    losses.append(loss.item())
    if len(losses) == 1:
        print("training", flush=True)
assert "torch.utils.benchmark" not in sys.modules
import subprocess, torch.utils.benchmark as late
child = subprocess.check_output([sys.executable, "-c", "import torch; print(torch.__version__)"], text=True)
print(late.__file__.split("/generations/")[1][:5], child.strip(), losses[-1] < losses[0] / 100)
"""


def test_a_training_job_finishes():
    def apply(torch, *packages):
        stack = {"name": "pytorch", "env": "job", "pins": {"torch": torch, "python": "3.10"}, "packages": packages}
        return on_host("apply", "-e", json.dumps({"gpufleet_stacks": [stack]}))["environments"]["job"]["generation"]

    def on_host(*arguments):
        return gpufleet(*arguments, "-l", "nogpu")["nogpu"]

    connect("nogpu").check_output(f"rm -rf {PREFIX}/envs {PREFIX}/generations {PREFIX}/verified")
    first = apply("1.11.0")
    command = ["ssh", "-F", WORK / "ssh_config", "nogpu", f"{PREFIX}/envs/job/bin/python -c '{JOB}'"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout.readline() == "training\n"
        second, _ = apply("1.12.1"), apply("1.12.1", "six")
        assert on_host("rollback", "job")["switched"] == {"job": second}
        assert on_host("gc")["removed"] == []
        assert job.communicate("\n")[0] == "job/1 1.11.0+cu102 True\n"
    assert on_host("gc")["removed"] == [first]
