"""What only a real SSH server shows. It needs the image of tools/test_hosts.sh: `pytest tests/over_ssh.py`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from faults.hosts import docker
from support import ROOT, files


@pytest.fixture
def container(tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    name = docker("create", "--rm", "--publish=127.0.0.1::22", "gpufleet-test-host")
    try:
        docker("cp", tmp_path / "key.pub", f"{name}:/opt/key.pub")
        docker("start", name)
        yield name
    finally:
        docker("rm", "--force", name)


def test_a_user_who_joins_the_group_while_the_connection_is_kept_can_share(container, tmp_path):
    variables = {
        "ansible_host": "127.0.0.1",
        "ansible_port": docker("port", container, "22").rpartition(":")[2],
        "ansible_user": "lab",
        "ansible_ssh_private_key_file": str(tmp_path / "key"),
        "ansible_ssh_common_args": "-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null",
        "ansible_ssh_retries": 5,  # the server is only starting
    }
    files(tmp_path, {"hosts.json": json.dumps({"all": {"hosts": {"node": variables}}})})

    def ansible(module, arguments):
        program = Path(sys.executable).with_name("ansible")
        command = [program, "node", "-i", tmp_path / "hosts.json", "-m", module, "-a", arguments]
        given = {**os.environ, "ANSIBLE_SSH_ARGS": "-o ControlMaster=auto -o ControlPersist=5m"}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(command, cwd=ROOT, env=given, text=True, check=False, **pipes).stdout

    generation = "/srv/envs/generations/e/1"
    state = json.dumps({"format": 1, "plan": {}})
    prepare = f"""groupadd team; umask 077; mkdir -p /srv/envs/envs {generation}/etc/gpufleet
    echo '{state}' >{generation}/etc/gpufleet/state.json; ln -s {generation} /srv/envs/envs/e; chown -R lab /srv/envs"""
    docker("exec", container, "sh", "-ec", prepare)
    publish = ("gpufleet.stack.env_publish", "name=e group=team prefix=/srv/envs")
    assert "this user is not in the group team" in ansible(*publish)
    docker("exec", container, "usermod", "--append", "--groups", "team", "lab")
    assert "team" not in ansible("command", "id"), "the connection was not kept"
    assert "CHANGED" in ansible(*publish)
    assert docker("exec", container, "stat", "--format=%G %a", generation) == "team 750"
