import json

import pytest
from lab import PREFIX, SHARED, as_root, connect, gpufleet, inside, run


def apply_verl(**changes):
    stack = {
        "name": "verl",
        "version": "0.5.0",
        "git": str(SHARED / "verl"),
        "commit": "release",
        "editable": True,
    }
    return gpufleet("apply", "-l", "git", "-e", json.dumps({"gpufleet_stacks": [stack | changes]}), check=False)["git"]


def test_the_lock_fixes_the_tags_commit_and_the_checkout_is_editable():
    commit = run("git", "rev-parse", "release", cwd=SHARED / "verl").stdout.strip()
    git = connect("git")
    assert json.loads(git.file(f"{PREFIX}/envs/verl/etc/gpufleet/lock.json").content)["git"]["commit"] == commit
    assert (
        inside(git, "verl", "python -c 'import verl; print(verl.__path__[0])'")
        == f"{PREFIX}/src/verl-{commit[:12]}/verl"
    )


def test_fairseq_is_compiled_against_the_environments_torch():
    assert (
        inside(connect("git"), "fairseq", "python -c 'import torch, fairseq.libnat as m; print(m.size())' 2>&-") == "4"
    )


def test_a_commit_that_the_patch_does_not_fit_fails_loudly_and_the_live_environment_stays():
    live = connect("git").file(f"{PREFIX}/envs/verl").linked_to
    assert "does not fit verl/workers/actor/dp_actor.py" in apply_verl(commit="diverged")["error"]
    assert connect("git").file(f"{PREFIX}/envs/verl").linked_to == live


def test_a_users_edit_survives_a_rebuild():
    git = connect("git")
    git.check_output(f"for file in {PREFIX}/src/verl-*/verl/__init__.py; do echo 'MINE = 7' >>$file; done")
    assert apply_verl(environment={"NOTE": "it's $(new)"})["environments"]["verl"]["changed"]
    assert inside(git, "verl", """echo "$NOTE"; python -c 'import verl; print(verl.MINE)'""") == "it's $(new)\n7"


@pytest.mark.parametrize(("name", "version"), [("a100", "0.6.1"), ("rtx5090", "0.9.1")])
def test_newer_gpus_get_a_newer_verl_with_vllm(name, version):
    host = gpufleet("apply", "-l", name)[name]
    checks = [check["name"] for check in host["verification"][0]["checks"] if check["ok"]]
    assert (host["stacks"]["verl"]["pins"]["verl"], host["changed"]) == (version, False)
    assert checks == ["binaries", "binaries", "torch", "training", "compile", "verl-settings", "vllm"]


def test_make_up_on_a_bare_machine(tmp_path):
    run("git", "archive", "--prefix=home/gpufleet/", f"--output={tmp_path}/project.tar", "HEAD")
    run("docker", "cp", tmp_path / "project.tar", "gpufleet-sources-fresh:/")
    script = """tar -xf /project.tar; apt-get update -qq; apt-get install -y -qq make >&2; cd /home/gpufleet
        PIP_CERT=/etc/ssl/certs/ca-certificates.crt make up PREFIX=/home/prefix SOURCES=pypi"""
    assert "loss fell from" in as_root("fresh", script)
