"""What releases stored still opens and still fits, and what they offered is still there."""

import json
import shutil
from dataclasses import replace

import pytest
import surface
from ansible_collections.gpufleet.stack.plugins.module_utils import (
    driver_state,
    env_converge,
    env_history,
    toolkits,
    verification,
)
from ansible_collections.gpufleet.stack.plugins.module_utils.env_store import Store, write_state
from ansible_collections.gpufleet.stack.plugins.module_utils.formats import digest
from ansible_collections.gpufleet.stack.plugins.module_utils.supply import Supply
from ansible_collections.gpufleet.stack.plugins.module_utils.wheel_build import Extension
from ansible_collections.gpufleet.stack.plugins.plugin_utils import bundle, env_files, holding, saved_probe
from ansible_collections.gpufleet.stack.plugins.plugin_utils.lock_store import LockStore
from ansible_collections.gpufleet.stack.plugins.plugin_utils.planner import plan_host
from ansible_collections.gpufleet.stack.plugins.plugin_utils.request import parse_stacks
from support import CATALOGUE, ROOT, files, host, plan

PLANS = json.loads((ROOT / "tests/released/plans-0.1.0.json").read_text())


@pytest.mark.parametrize(("gpu", "driver", "os", "stack", "key", "lock", "shape"), PLANS)
def test_a_request_keeps_its_pins_its_lock_and_its_environment(gpu, driver, os, stack, key, lock, shape):
    described = host(gpu, driver=driver, os=os)
    ((name, planned),) = plan(described, stack)["stacks"].items()
    assert holding.marks(*parse_stacks([stack], CATALOGUE), described, ["pypi", "pytorch"], CATALOGUE)["key"] == key
    assert digest(planned["install"]["lock_request"]) == lock
    assert digest(env_converge.Spec(name, planned, {}, None, {}).plan) == shape


def test_an_environment_gets_the_new_launchers_without_a_rebuild(tmp_path):
    stack, store = plan(host("P40"), "verl")["stacks"]["verl"], Store(str(tmp_path))
    old = env_converge.Spec("verl", stack, {"request": {}}, None, {"gpufleet-verl": "#!/bin/sh\nexec old\n"})
    path = files(
        tmp_path / "generations/verl/1",
        {"bin/python": "", "bin/activate": "", "bin/gpufleet-verl": old.scripts["gpufleet-verl"]},
    )
    write_state(
        path, {"fingerprint": digest([old.plan, old.lock, None, old.scripts]), "plan": old.plan, "packages": []}
    )
    store.switch("verl", path)
    new = replace(old, scripts={}, files=env_files.files(stack))
    assert [env_converge.converge(store, new, Supply(), False) for _ in range(2)] == [(True, path), (False, path)]
    assert "gpufleet_jobs.verl_train" in (path / "bin/gpufleet-verl").read_text()


def test_each_stored_format_opens(tmp_path):
    stored = shutil.copytree(ROOT / "tests/released/format-1", tmp_path / "stored")
    locks, store = LockStore(stored / "controller"), Store(str(stored / "prefix"))
    cudnn, stack = (locks.ensure_lock(path, pytest.fail)[0] for path in sorted(stored.glob("controller/locks/*")))
    assert (cudnn["redist"][0]["name"], stack["request"]["python"]) == ("cudnn", "3.12")
    assert locks.choices("p40")["pytorch"]["pins"]["torch"] == "2.5.1"
    assert LockStore(bundle.opened(stored / "lab.bundle", tmp_path)).choices("p40") == locks.choices("p40")
    assert env_history.history(store, "pytorch")[0]["pins"]["variant"] == "cu124"
    generation = files(store.generations("pytorch")[0], {"lib/python3.12/site-packages/apex-0.1.dist-info/RECORD": ""})
    assert "amp_C" in Extension(store, generation, "apex", "", []).recorded()["modules"]
    assert verification.record_of(store, "pytorch")["report"]["status"] == "not verified on a GPU"
    assert toolkits.exports(store, "cuda-12.4")[0]["CUDA_HOME"].endswith("cuda-12.4/cuda")
    assert driver_state.read_record(stored / "root")["branch"] == 470
    assert saved_probe.read("k80", (stored / "facts.json").read_bytes(), CATALOGUE).capabilities == ["3.7"]


def test_a_held_plan_and_a_rollback_of_either_release_still_hold(tmp_path):
    store = LockStore(ROOT / "tests/released/format-1/holding", "node")
    machine, requests = host("P40", driver="535.183.01"), parse_stacks(["pytorch"], CATALOGUE)
    found = plan_host(machine, requests, ["pypi"], replace(CATALOGUE, builds=[]), store, pytest.fail)
    assert found["stacks"]["pytorch"]["lock"]["shape"] == holding.shape(
        store.held(store.choices("node")["pytorch"]["plan"])
    )
    for number, text in enumerate(['{"fingerprint": "f", "generation": "3"}', '{"format": 1, "generation": "3"}']):
        files(tmp_path, {f"generations/e{number}/.rolled-back": text})
        assert Store(str(tmp_path)).left(f"e{number}")["generation"] == "3"


def test_the_public_surface_only_grows():
    pinned, present = set(surface.PINNED.read_text().splitlines()), set(surface.surface())
    assert sorted(pinned - present) == [], "released playbooks and programs rely on these"
