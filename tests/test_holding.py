"""A new release and new upstream versions change no host until `gpufleet lock --upgrade`."""

import json
import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.gpufleet.stack.plugins.plugin_utils.catalogue import loader
from ansible_collections.gpufleet.stack.plugins.plugin_utils.envs import env_files
from ansible_collections.gpufleet.stack.plugins.plugin_utils.envs.manifest import wanted
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs import user_stacks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import parse_stacks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks import locked_plan, upgrade
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.locker import Locker
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.planner import plan_host
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.store import LockStore
from stand_ins import Fleet, publish, web
from support import CATALOGUE, ROOT, files, host, serve

VERL = CATALOGUE.stacks["verl"]


def with_recipes(**changes):
    recipes = [replace(recipe, **changes) for recipe in VERL.recipes]
    return replace(CATALOGUE, stacks={**CATALOGUE.stacks, "verl": replace(VERL, recipes=recipes)})


RELEASES = {
    "other requirements": with_recipes(requirements=["six"]),
    "another date": with_recipes(as_of="2026-01-01"),
    "other arguments": with_recipes(arguments=["a=1"]),
    "other variables": with_recipes(environment={"A": {"value": "1", "why": "new"}}),
    "another Python": with_recipes(python=["3.11"]),
    "the build withdrawn": replace(CATALOGUE, builds=[each for each in CATALOGUE.builds if each.version != "2.6.0"]),
    "no build at all": replace(CATALOGUE, builds=[]),
}


@pytest.fixture
def applied(tmp_path):
    def applied(release=CATALOGUE, stack="verl", driver="535.183.01", system="ubuntu22.04"):
        store, machine = LockStore(tmp_path / "locks", "node"), host("P40", driver=driver, os=system)
        plan = plan_host(machine, parse_stacks([stack], release), ["pypi", "pytorch"], release, store, lambda: False)
        ((name, planned),) = json.loads(json.dumps(plan["stacks"])).items()
        locked_plan.remember(store, name, planned)
        return {**planned, "of_host": plan["warnings"]}

    return applied


@pytest.mark.parametrize("release", RELEASES)
def test_a_release_moves_nothing_and_says_that_it_would(applied, release):
    first, second = applied(), applied(RELEASES[release])
    assert (first.pop("of_host"), "lock --upgrade" in second.pop("of_host")[0]) == ([], True)
    assert first == second


def test_nor_does_it_together_with_a_newer_driver_or_system(applied):
    assert applied()["lock"]["shape"] == applied(RELEASES["another date"], "verl", "550", "debian12")["lock"]["shape"]


def test_a_change_that_needs_no_other_package_keeps_the_lock(applied):
    first = applied()
    second = applied(RELEASES["other requirements"], {"name": "verl", "environment": {"A": "1"}})
    assert (second["lock"]["path"], second["environment"]["A"]) == (first["lock"]["path"], "1")


def test_the_values_of_variables_follow_the_inventory_and_are_not_stored(applied, tmp_path):
    applied(stack={"name": "verl", "environment": {"TOKEN": "hush1"}})
    second = applied(RELEASES["other arguments"], {"name": "verl", "environment": {"TOKEN": "hush2"}})
    assert (second["environment"]["TOKEN"], "a=1" in second["arguments"]) == ("hush2", False)
    assert not [path for path in tmp_path.rglob("*.json") if "hush" in path.read_text()]


def test_an_edit_of_ones_own_stack_is_asked_for(applied, tmp_path):
    for package in ("six", "idna"):
        release = user_stacks.load([files(tmp_path, {"mine.yml": f"requirements: [{package}]"}) / "mine.yml"])
        assert package in applied(release, "mine")["install"]["lock_request"]["requirements"]


@pytest.mark.parametrize("docker", [None, True])
def test_patches_launchers_and_dockerfiles_are_held(applied, tmp_path, monkeypatch, docker):
    stack = applied(stack={"name": "verl", "docker": docker})
    conda = {"installer": {"file": "linux-64/m.tar.bz2", "sha256": "0"}, "packages": []}
    lock = {"format": 1, "request": stack["install"]["lock_request"], "conda": conda, "wheels": [], "git": None}
    files(tmp_path, {stack["lock"]["path"]: json.dumps(lock)})
    first = wanted("verl", stack, Locker(LockStore(tmp_path / "locks", "node")), None)
    data = shutil.copytree(loader.DATA, tmp_path / "data")
    monkeypatch.setattr(loader, "DATA", files(data, {"patches/verl-0.5.0.patch": "another"}))
    monkeypatch.setattr(env_files, "_LAUNCHER", "another")
    held, new = (wanted("verl", stack, Locker(LockStore(tmp_path / "locks", name)), None) for name in ("node", "new"))
    assert held == first
    assert [key for key in held if held[key] != new[key]] == ["patch", "files", *["dockerfile"] * bool(docker)]


@pytest.mark.slow
def test_an_upgrade_is_shown_first_and_moves_only_its_hosts(tmp_path):
    def numpy():
        fleet.play()
        return [fleet.python(name, "import importlib.metadata as m; print(m.version('numpy'))") for name in "ab"]

    def stored():
        return {path: path.read_text() for path in tmp_path.glob(".gpufleet/**/*.json")}

    with serve(web(tmp_path / "web")) as url:
        fleet = Fleet(tmp_path, url, "ab", gpufleet_gpus=[])
        assert "a, b:\n  pytorch: lock none -> new" in fleet.run("gpufleet", "lock")
        assert not (tmp_path / "hosts").exists()
        publish(tmp_path / "web/simple", "numpy", "1.1")
        os.utime(tmp_path / "web/simple/numpy/index.html", (time.time() + 2,) * 2)  # HTTP's dates are in seconds
        assert numpy() == ["1.0", "1.0"]
        before = stored()
        shown = fleet.run("gpufleet", "lock", "--upgrade", "--check")
        assert "a, b:\n  pytorch: numpy 1.0 -> 1.1\nNothing was written" in shown
        assert (shown.count("a: Lock all"), "Build" in shown) == (1, False)
        assert stored() == before
        answer = fleet.json("lock", "--upgrade", "-l", "a")
        assert answer["hosts"][0]["changes"] == [{"of": "pytorch", "name": "numpy", "old": "1.0", "new": "1.1"}]
        assert numpy() == ["1.1", "1.0"]
        assert "a: no change\nb:\n  pytorch: numpy 1.0 -> 1.1\nThe locks" in fleet.run("gpufleet", "lock", "--upgrade")
        assert numpy() == ["1.1", "1.1"]


def test_the_difference_from_a_folder_of_an_earlier_release(tmp_path):
    old = shutil.copytree(ROOT / "tests/released/format-1/controller", tmp_path / "old")
    draft = upgrade.stand_in(tmp_path / "scratch", old, "p40", afresh=True)
    requests = parse_stacks(["pytorch==2.6.0"], CATALOGUE)
    stack = plan_host(replace(host("P40", driver="535"), name="p40"), requests, ["pypi"], CATALOGUE, draft, bool)
    earlier = json.loads(next(old.glob("locks/pytorch-*")).read_text())
    wheels = [row | {"version": "2.6.0"} if row["name"] == "torch" else row for row in earlier["wheels"]]
    draft.ensure_lock(Path(stack["stacks"]["pytorch"]["lock"]["path"]), lambda: earlier | {"wheels": wheels})
    locked_plan.remember(draft, "pytorch", stack["stacks"]["pytorch"])
    changes = upgrade.Draft.of(tmp_path / "scratch", "p40").changes(["pytorch"])
    assert [(row["name"], row["old"], row["new"]) for row in changes] == [("torch", "2.5.1", "2.6.0")]
