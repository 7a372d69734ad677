"""What the scenarios' tests share."""

import json
import os
import subprocess
from pathlib import Path

import testinfra

ROOT = Path(__file__).resolve().parents[2]
WORK = Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"])
INVENTORY = Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"], "inventory.yml")
PREFIX = "/home/lab/.local/share/gpufleet"


def connect(name):
    return testinfra.get_host(f"ssh://{name}", ssh_config=str(WORK / "ssh_config"))


def as_root(name, script):
    """Run a script in a host's container. The SSH user has no sudo."""
    container = f"gpufleet-{os.environ['MOLECULE_SCENARIO_NAME']}-{name}"
    return run("docker", "exec", container, "sh", "-ec", script).stdout


def run(*command, cwd=ROOT, check=True, **variables):
    """Run a command on the controller as a user would: without the settings that Molecule gives Ansible."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")} | variables
    result = subprocess.run(
        command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    assert not check or result.returncode == 0, result.stdout[-6000:] + result.stderr[-3000:]
    return result


def gpufleet(*arguments, check=True):
    result = run("gpufleet", *arguments, "--json", "-i", INVENTORY, check=check)
    return {host["name"]: host for host in json.loads(result.stdout)["hosts"]}


def inside(host, environment, script):
    """The output of a script that runs in a scratch folder, in one of the host's environments."""
    return host.check_output(f'set -e; cd "$(mktemp -d)"; . {PREFIX}/envs/{environment}/bin/activate\n{script}')
