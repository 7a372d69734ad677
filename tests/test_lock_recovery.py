"""A controller that has lost its locks takes them from the hosts, and moves no version unasked."""

import shutil

import pytest
from small_host import url  # noqa: F401 (a fixture)
from stand_ins import PYTHON, Fleet, publish

# ruff: noqa: F811

SIX = "from importlib.metadata import version; print(version('six'))"


@pytest.fixture
def fleet(tmp_path, url):
    """A host that has six 1.17.0, where the index now offers 2.0."""
    stacks = [{"name": "pytorch", "packages": ["six"]}]
    made = Fleet(tmp_path, url, "a", gpufleet_gpus=[], gpufleet_stacks=stacks, gpufleet_delivery="direct")
    made.play()
    publish(tmp_path / "web/simple", "six", "2.0")
    shutil.rmtree(tmp_path / "resolvers", ignore_errors=True)
    return made


def locks(fleet):
    return {path.name: path.read_text() for path in fleet.folder.glob(".gpufleet/locks/pytorch-*")}


def test_lost_locks_come_back_from_the_host(fleet):
    before = locks(fleet)
    shutil.rmtree(fleet.folder / ".gpufleet")
    # With torch unpinned, a fresh plan would take a newer one.
    said = fleet.play("-e", f'{{"gpufleet_pins": {{"python": "{PYTHON}"}}}}')
    assert (fleet.python("a", SIX), fleet.python("a")) == ("1.17.0", "2.6.0")
    assert "takes this host's copy" in said
    assert locks(fleet) == before


def test_with_lost_locks_a_changed_request_shows_what_moves(fleet):
    shutil.rmtree(fleet.folder / ".gpufleet")
    said = fleet.play("-e", '{"gpufleet_stacks": [{"name": "pytorch", "packages": ["six", "idna"]}]}')
    assert "six 1.17.0 -> 2.0" in " ".join(said.split())


@pytest.mark.slow
def test_the_advice_after_a_rollback_from_an_upgrade_works(fleet):
    fleet.run("gpufleet", "lock", "--upgrade")
    fleet.play()
    assert fleet.python("a", SIX) == "2.0"
    fleet.run("gpufleet", "rollback")
    said = fleet.run("gpufleet", "status", ok=False)
    assert "delete the lock and this host's file in .gpufleet/hosts" in said
    assert "run `gpufleet apply`" not in said
    for path in (*fleet.folder.glob(".gpufleet/locks/pytorch-*"), fleet.folder / ".gpufleet/hosts/a.json"):
        path.unlink()
    fleet.play()
    assert fleet.python("a", SIX) == "1.17.0"
    fleet.run("gpufleet", "status")
