"""A project on hosts: installing, verifying, holding and upgrading it, and a student's environment on top."""

import json
import subprocess

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.checks.allreduce import run_for_members
from ansible_collections.gpufleet.stack.plugins.module_utils.checks.env_facts import environments
from project_rig import Index, commit, package, project
from stand_ins import PYTHON, Fleet, web
from support import files, serve


@pytest.fixture
def index(tmp_path):
    return Index(web(tmp_path / "web") / "simple")


@pytest.fixture
def url(index):
    with serve(index.folder.parent) as address:
        yield address


def python(environment, code):
    return subprocess.check_output([environment / "bin/python", "-c", code], env={}, text=True).strip()


def test_a_project_is_installed_verified_held_and_upgraded_in_one_package(index, url, tmp_path, monkeypatch):
    monkeypatch.setenv("BUILD_LOG", str(tmp_path / "built"))
    for name in ("six", "tqdm"):
        index.wheel(name)
    index.sdist("detect", "1.0", package("detect"))
    folder = project(tmp_path, package("paper", ["six", "tqdm", "detect"], code="x = 1", static=True))
    fleet = Fleet(tmp_path, url, ("a", "b"), gpufleet_stacks=[{"project": "paper"}])
    fleet.play()
    environment = tmp_path / "hosts/b/envs/paper"
    assert (tmp_path / "built").read_text().split().count("detect") == 1
    report = json.loads((tmp_path / "hosts/b/verified/paper.json").read_text())["report"]
    assert report["checks"][-1]["detail"] == "4 of your packages import"

    files(folder, {"paper/__init__.py": "x = 2"})
    for name in ("six", "tqdm"):
        index.wheel(name, "2.0", code="import missing")
    assert python(environment, "import paper, detect; print(paper.x)") == "2"
    assert "changed=0" in fleet.play("-l", "b")

    (host,) = fleet.json("lock", "--upgrade", "six", "-l", "b")["hosts"]
    assert [(row["name"], row["new"]) for row in host["changes"]] == [("six", "2.0")]
    output = fleet.play("-l", "b", ok=False)
    assert "import six: ModuleNotFoundError" in output
    assert environment.resolve().name == "1"


def test_status_reports_a_lock_that_was_never_judged_and_nothing_changes_it(index, url, tmp_path):
    index.gpu_wheel("search-gpu", "1.0", (90,), ())
    fleet = Fleet(
        tmp_path, url, ("a",), gpufleet_gpus=["H100"], gpufleet_stacks=[{"name": "pytorch", "packages": ["search-gpu"]}]
    )
    fleet.json("lock")
    (held,) = (path for path in tmp_path.glob(".gpufleet/hosts/held/*.json") if "fit" in path.read_text())
    document = json.loads(held.read_text())  # as 0.4.0 wrote it, for a card that the wheel does not serve
    del document["value"]["fit"], document["value"]["notes"], document["value"]["install"]["packages"]
    document["value"]["capabilities"] = ["6.1"]
    held.write_text(json.dumps(document))
    (lock,) = tmp_path.glob(".gpufleet/locks/pytorch-*.json")
    before = lock.read_text()
    output = fleet.run("gpufleet", "status", "--json", ok=False)
    assert "search-gpu 1.0 holds code for sm_90, and none of it runs on compute capability 6.1" in output
    assert lock.read_text() == before


def test_a_personal_environment_holds_only_its_additions(index, url, tmp_path, run, monkeypatch):
    (tmp_path / "student/gpufleet").mkdir(parents=True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "student"))
    monkeypatch.setenv("UV_NO_CACHE", "1")
    index.wheel("six")
    head = commit(files(tmp_path / "kit", package("kit", ["six"], code="x = 3")))
    project(tmp_path, f"-e git+file://{tmp_path}/kit@{head}#egg=kit")
    fleet = Fleet(tmp_path, url, ("a",), gpufleet_stacks=[{"project": "paper"}])
    fleet.play()
    index.wheel("six", "2.0")
    index.wheel("peft", requires=["torch", "six", "kit"])
    index.wheel("broken", code="import missing")
    index.gpu_wheel("search-gpu", "1.0", (90,), ())
    mine, mirror = tmp_path / "mine", ("--pypi-index", f"{url}/simple")

    code, output, errors = run("extend", mine, "peft", "--from", tmp_path / "hosts/a/envs/paper", "--json", *mirror)
    assert (code, json.loads(output)["added"]) == (0, {"peft": "1.0"}), errors
    assert python(mine, "import peft, torch, kit; print(kit.x)") == "3"
    assert [run("extend", mine, name, *mirror)[0] for name in ("broken", "search-gpu", "torch==2.5.1")] == [1, 3, 3]
    assert python(mine, "import peft; print(peft.__file__)").startswith(str(mine))
    assert json.loads(run("extend", mine, "six>1", "--json", *mirror)[1])["added"] == {"peft": "1.0", "six": "2.0"}
    files(mine, {"notes.txt": ""})
    assert "would be lost" in run("extend", mine, *mirror)[2]
    assert "did not make it" in run("extend", tmp_path / "kit", *mirror)[2]

    with subprocess.Popen([mine / "bin/python", "-c", "print(flush=True); input()"], stdin=-1, stdout=-1) as job:
        job.stdout.readline()
        (row,) = fleet.json("history")["hosts"][0]["generations"]["paper"]
        job.communicate(b"\n")
    assert ([user["pids"] for user in row["users"]], row["bytes"] >= row["own_bytes"] > 0) == ([[job.pid]], True)


def test_a_stack_without_torch_is_built_and_claims_nothing_of_a_gpu(index, url, tmp_path):
    index.wheel("flax")
    stacks = [{"name": "python", "packages": ["flax"]}, {"name": "python", "env": "bare"}]
    fleet = Fleet(tmp_path, url, ("a",), gpufleet_stacks=stacks, gpufleet_pins={"python": PYTHON})
    fleet.play("-e", "conda_env_stack=python")
    report = json.loads((tmp_path / "hosts/a/verified/python.json").read_text())["report"]
    assert (report["status"], [check["name"] for check in report["checks"]]) == ("not verified on a GPU", ["packages"])
    members = [{"name": name, "address": "127.0.0.1", "verification": [report]} for name in "ab"]
    assert run_for_members("a", members, "", 0, 1) is None
    assert "python" not in [each["name"] for each in environments(None, str(tmp_path / "hosts/a"), 30)]
