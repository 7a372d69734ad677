"""The main job, from outside the checkout, by each way of installing gpufleet."""

import json
import sys

import pytest
from lab import INVENTORY, PREFIX, ROOT, connect, inside, run

# An old torch is one download, and shows that the far end of the catalogue installs too.
JOB = ["-i", INVENTORY, "-l", "nogpu", "-e", json.dumps({"gpufleet_pins": {"torch": "1.12.1"}})]


@pytest.fixture
def outside(tmp_path):
    """A fresh Python on the controller, and a host with no environment. The host's download cache stays."""
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    connect("nogpu").check_output(f"rm -rf {PREFIX}/envs {PREFIX}/generations {PREFIX}/verified")
    return lambda program, *arguments, **variables: run(
        tmp_path / "venv/bin" / program, *arguments, cwd=tmp_path, PATH="/usr/local/bin:/usr/bin:/bin", **variables
    )


def assert_trained(output):
    assert "loss fell from" in output
    assert inside(connect("nogpu"), "pytorch", "python -c 'import torch; print(torch.__version__)'") == "1.12.1+cu102"


def test_from_the_wheel(outside, tmp_path):
    run("uv", "build", "--system-certs", "--out-dir", tmp_path)  # through the sdist
    outside("pip", "install", "--quiet", *tmp_path.glob("*.whl"))
    assert_trained(outside("gpufleet", "apply", *JOB).stdout)


def test_from_git(outside):
    outside("pip", "install", "--quiet", f"git+file://{ROOT}")
    assert_trained(outside("gpufleet", "apply", *JOB).stdout)


def test_from_the_galaxy_tarball(outside, tmp_path):
    run("ansible-galaxy", "collection", "build", "--output-path", tmp_path)
    where = {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "collections")}
    outside("pip", "install", "--quiet", "ansible-core")
    outside("ansible-galaxy", "collection", "install", "--offline", *tmp_path.glob("*.tar.gz"), **where)
    outside("pip", "install", "--quiet", "-r", "collections/ansible_collections/gpufleet/stack/requirements.txt")
    assert_trained(outside("ansible-playbook", "gpufleet.stack.site", *JOB, **where).stdout)
