"""Slurm's node list, and ansible-pull."""

import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs import slurm_nodes
from support import files, program

ROWS = """Welcome to the login node
node/p40-01/10.0.0.1/old-gpus/idle/gpu:p40:2(S:0,1)/pascal,ib-edr
node/p40-01/10.0.0.1/all/idle/gpu:p40:2(S:0,1)/pascal,ib-edr
node/mixed/mixed/all/drained*/shard:8,gpu:a100_80gb:4,gpu:1g.10gb:7/{{6*7}}
node/plain/plain/all/down/gpu:1/(null)
node/cpu/cpu/batch/idle/(null)/(null)
"""


@pytest.fixture
def sinfo(tmp_path):
    program(files(tmp_path, {"rows": ROWS}), "sinfo", f'echo "$@" >{tmp_path}/asked; cat {tmp_path}/rows')
    return str(tmp_path / "sinfo")


def ansible(name, *arguments, cwd):
    command = [Path(sys.executable).with_name(f"ansible-{name}"), *arguments]
    variables = {**os.environ, "HOME": str(cwd)}
    return subprocess.check_output(command, cwd=cwd, env=variables, stdin=subprocess.DEVNULL, text=True)


def test_slurms_nodes_become_hosts_and_groups(tmp_path, sinfo):
    settings = {"command": [sinfo], "partitions": ["all"], "nodes": "p40-[01-02],mixed"}
    settings |= {"plugin": "gpufleet.stack.slurm", "groups": {"resting": "slurm_state is match('drain|down')"}}
    files(tmp_path, {"lab.slurm.yml": yaml.safe_dump(settings)})
    found = json.loads(ansible("inventory", "-i", "lab.slurm.yml", "--list", cwd=tmp_path))
    assert (tmp_path / "asked").read_text().endswith(" --nodes=p40-[01-02],mixed\n")
    assert {name.removeprefix("slurm_"): group["hosts"] for name, group in found.items() if "hosts" in group} == {
        **{name: ["p40-01", "mixed", "plain"] for name in ("slurm", "gpu", "partition_all")},
        **{name: ["p40-01"] for name in ("partition_old_gpus", "gpu_p40", "feature_pascal", "feature_ib_edr")},
        **{name: ["mixed"] for name in ("gpu_a100_80gb", "gpu_1g_10gb", "feature___6_7__")},
        "resting": ["mixed", "plain"],
    }


def test_a_nodes_variables():
    p40, mixed, _, cpu = (node.variables() for node in slurm_nodes.parse(ROWS))
    assert (p40["ansible_host"], p40["slurm_partitions"], p40["slurm_gpus"]) == ("10.0.0.1", ["all", "old-gpus"], 2)
    assert ("ansible_host" in mixed, mixed["slurm_gpus"], cpu["slurm_gpus"], cpu["slurm_features"]) == (
        False,
        11,
        0,
        [],
    )


@pytest.mark.parametrize(
    ("command", "partitions", "message"),
    [(None, ["old-gpu"], "did you mean 'old-gpus'"), ("/no/sinfo", [], "set `command`"), ("true", [], "lists no node")],
)
def test_an_empty_list_is_never_taken_for_an_answer(sinfo, command, partitions, message):
    with pytest.raises(InputError, match=message):
        slurm_nodes.ask([command or sinfo], partitions, None)


def test_ansible_pull_plans_this_host_alone(tmp_path):
    own = {"gpufleet_gpus": ["P40"], "gpufleet_sources": ["pypi"], "nvidia_driver_state": "ignore"}
    own |= {"ansible_python_interpreter": sys.executable, "gpufleet_prefix": str(tmp_path / "prefix")}
    lab = {
        "hosts.yml": yaml.safe_dump({"all": {"hosts": {platform.node(): None, "other": None}, "vars": own}}),
        "ansible.cfg": "[defaults]\ninventory = hosts.yml\n",
        "local.yml": "- import_playbook: gpufleet.stack.site\n",
    }
    repository = files(tmp_path / "lab", lab)
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "lab"]):
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *step], cwd=repository, check=True
        )
    subprocess.run(["git", "clone", "-q", repository, tmp_path / "pulled"], check=True)
    output = ansible("pull", "--url", repository, "--directory", tmp_path / "pulled", "--check", cwd=tmp_path)
    assert f"{platform.node()}: Tesla P40 (6.1)" in output
    assert "Build pytorch" in output
    assert "[other]" not in output
