"""The program that enters a Docker stack. Molecule's scenario `images` runs it with the real Docker."""

import subprocess

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.envs import container
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors.nvidia import gpu_usage
from support import program

# The image's entry point sets the stack's variables, and then runs the command.
DOCKER = """[ "$1" = run ] || { echo the-image; exit; }
while [ "$1" != the-image ]; do shift; done; shift
exec env -i PATH=/usr/bin:/bin CUDA_VISIBLE_DEVICES=0,1,2 "$@"
"""


@pytest.mark.parametrize(("free", "seen"), [(None, "0,1,2/"), ([1, 2], "1,2/PCI_BUS_ID"), ([], "/PCI_BUS_ID")])
def test_the_choice_of_free_cards_reaches_the_container(tmp_path, monkeypatch, free, seen):
    program(tmp_path, "path/docker", DOCKER)
    monkeypatch.setenv("PATH", f"{tmp_path}/path:/usr/bin:/bin")
    container.build(tmp_path / "generations/a/1", "tag", None, [], tmp_path / "log")
    command = [] if free is None else gpu_usage.confining(free)
    command += [tmp_path / "generations/a/1" / container.RUNNER, "sh", "-c"]
    said = subprocess.check_output([*command, "echo $CUDA_VISIBLE_DEVICES/$CUDA_DEVICE_ORDER"], text=True)
    assert said.strip() == seen
