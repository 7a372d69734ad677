import socket
import sys

import pytest
import yaml
from package_host import KEY, Machine
from support import REPLAY, files, serve

from gpufleet.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = main(list(map(str, arguments)))
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """Local hosts that replay a P40, and one behind a port that refuses connections."""
    monkeypatch.setenv("REPLAY", str(REPLAY / "p40"))
    monkeypatch.setenv("PATH", f"{REPLAY}:/usr/bin:/bin")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hosts = {
            "good": {"gpufleet_stacks": ["verl"]},
            "plain": {"gpufleet_gpus": []},
            "refused": {"gpufleet_stacks": ["verl==0.9.1"]},
            "typo": {"gpufleet_stacks": ["vrel"]},
            "away": {"ansible_connection": "ssh", "ansible_host": "127.0.0.1", "ansible_port": closed.getsockname()[1]},
        }
        shared = {
            "ansible_connection": "local",
            "ansible_python_interpreter": sys.executable,
            "gpufleet_sources": ["pypi"],
            "gpufleet_prefix": str(tmp_path / "prefix"),
        }
        yield files(tmp_path, {"lab.yml": yaml.safe_dump({"all": {"hosts": hosts, "vars": shared}})}) / "lab.yml"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A host with stand-ins for its package managers, and no other program on PATH."""
    with serve(files(tmp_path / "web", {"key.pub": KEY})) as url:
        made = Machine(tmp_path, url)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        yield made
