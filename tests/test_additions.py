"""What a user has put into an environment by hand is named when it is left behind, and is not deleted unasked."""

import json
import os

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.module_utils.envs import generations
from small_host import by_hand, small, url  # noqa: F401 (fixtures)
from stand_ins import PYTHON, Fleet
from support import files

# ruff: noqa: F811

NOTES = {"notes/results.txt": "a year's work"}


def collected(small, *more):
    return [int(path.name) for path in generations.collect(small.store, "pytorch", False, *more)]


@pytest.mark.parametrize("has_list", [True, False], ids=["new", "0.4.0"])
def test_gc_keeps_the_only_copy_and_takes_a_generation_that_was_only_used(small, has_list):
    for number in "1234":
        small.converge(number)
        small.torch()
        if not has_list:
            (small.link / "etc/gpufleet/contents.json").unlink(missing_ok=True)
        if number == "1":
            files(small.link, NOTES)
    assert collected(small) == [2]
    assert collected(small, True) == [1]


@pytest.mark.parametrize(("bring", "gone"), [(os.link, [1]), (os.symlink, [])], ids=["a copy", "a link to it"])
def test_gc_takes_what_the_live_generation_has_too(small, bring, gone):
    small.converge("1")
    original = files(small.link.resolve(), {"notes.txt": "mine"}) / "notes.txt"
    small.converge("2")
    small.converge("3")
    bring(original, small.link / "notes.txt")
    assert collected(small) == gone


@pytest.mark.parametrize("damage", ["", '{"conda": {"pack', "[]"], ids=["empty", "cut short", "no object"])
def test_a_damaged_copy_of_the_lock_neither_stops_gc_nor_hides_an_addition(small, damage):
    for number in "1234":
        small.converge(number)
        (small.link / "etc/gpufleet/lock.json").write_text(damage)
        if number == "1":
            files(small.link, {"conda-meta/htop-3.3.0-0.json": "{}"})
    assert len(generations.history(small.store, "pytorch")) == 4
    assert collected(small) == [2]


def test_remove_names_the_additions_and_waits_to_be_told(small):
    small.converge()
    small.by_hand("install", "idna")
    files(small.link, NOTES)
    with pytest.raises(HostError, match=r"holds idna 3\.0, notes/\. .*--yes"):
        generations.remove(small.store, "pytorch", False)
    assert small.torch()[0] == "2.6.0"
    generations.remove(small.store, "pytorch", False, True)
    assert not list(small.store.root.glob("generations/pytorch/[0-9]*"))


def test_a_rollback_from_a_rebuild_is_not_undone(small):
    small.converge()
    small.by_hand("install", "idna")
    small.by_hand("uninstall", "six")
    assert small.converge() == (True, 2)
    generations.roll_back(small.store, "pytorch", None, False)
    with pytest.raises(HostError, match=r"rolled back to generation 1.*`packages`.*--to 2"):
        small.converge()
    generations.roll_back(small.store, "pytorch", 2, False)
    assert small.converge() == (False, 2)


@pytest.mark.slow
def test_the_commands_tell_what_stays_behind(tmp_path, url):
    stacks = [{"name": "pytorch", "packages": ["six==1.16.0"]}]
    fleet = Fleet(tmp_path, url, "a", gpufleet_gpus=[], gpufleet_stacks=stacks, gpufleet_delivery="direct")
    link = tmp_path / "hosts/a/envs/pytorch"
    fleet.play()
    by_hand(link, url, "install", "idna", "six==1.17.0")
    files(link, NOTES)
    (host,) = fleet.json("apply")["hosts"]
    assert "idna 3.0, notes/, six 1.17.0" in " ".join(host["warnings"])
    assert host["environments"]["pytorch"]["left_behind"] == ["idna 3.0", "notes/", "six 1.17.0"]
    fleet.play("-e", json.dumps({"gpufleet_pins": {"torch": "2.5.1", "python": PYTHON}}))
    assert "generations/pytorch/1, which has the only copy of idna 3.0, notes/" in fleet.run("gpufleet", "gc")
    assert "with what was added by hand: idna 3.0, notes/" in fleet.run("gpufleet", "gc", "--yes")
