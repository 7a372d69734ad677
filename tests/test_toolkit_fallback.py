"""The toolkit source `auto` goes on to NVIDIA's archives when conda-forge cannot serve the version."""

import json

import pytest
from ansible_collections.gpufleet.stack.plugins.plugin_utils.catalogue import loader
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import LockError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.mirrors import Network
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks import upgrade
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.locker import Locker
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.store import LockStore
from stand_ins import Fleet
from support import files, host, serve

OPTIONS = {"version": "12.3", "cuda": None, "source": "auto", "libraries": False, "runfiles": [], "lock": True}
TOOLS = {"micromamba": "2.9.0", "gxx": "12.4", "git": "2", "ninja": "1"}
CUDA = dict.fromkeys(["cuda-version", *loader.read_table("toolkits")["parts"][0]["compiler"]], "12.3")
MANIFEST = "nvidia/cuda/redist/redistrib_12.3.2.json"


def channel(versions):
    row = {"build": "0", "build_number": 0, "depends": [], "subdir": "linux-64", "sha256": "ab" * 32, "size": 1}
    packages = {f"{name}-{v}-0.tar.bz2": {**row, "name": name, "version": v} for name, v in versions.items()}
    return {"linux-64/repodata.json": json.dumps({"packages": packages}), "noarch/repodata.json": "{}"}


@pytest.fixture
def url(tmp_path, monkeypatch):
    monkeypatch.setenv("RATTLER_CACHE_DIR", str(tmp_path / "cache"))
    archive = {"linux-x86_64": {"relative_path": "a.tar.xz", "sha256": "cd" * 32, "size": "1"}}
    files(tmp_path / "web", {MANIFEST: json.dumps({"cuda_nvcc": archive, "cuda_cudart": archive})})
    files(tmp_path / "web/conda", channel(TOOLS))
    files(tmp_path / "web/whole", channel(TOOLS | CUDA))
    with serve(tmp_path / "web") as url:
        yield url


@pytest.fixture
def locked(url, tmp_path):
    from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.toolkit_lock import plan_and_lock

    def locked(conda, name="a", store=None, **options):
        network = Network({"conda": [f"{url}/{conda}"], "nvidia": [f"{url}/nvidia"]})
        locker = Locker(store or LockStore(tmp_path / "state", name), network)
        return plan_and_lock(host("A100"), [], OPTIONS | options, locker)

    return locked


def test_the_module_falls_back_and_says_so(url, tmp_path):
    probe = {"gpufleet.stack.gpu_facts": {}}
    select = {"gpufleet.stack.select_toolkit": {"facts": "{{ gpu_facts }}", "version": "12.3"}, "register": "made"}
    check = {"ansible.builtin.assert": {"that": ["made.plan.source == 'redist'", "made.lock.redist | length == 2"]}}
    output = Fleet(tmp_path, url, "a", gpufleet_nvidia_url=f"{url}/nvidia").play(tasks=[probe, select, check])
    assert "conda-forge cannot serve CUDA 12.3" in output


def test_each_host_keeps_the_source_that_it_first_got(locked):
    first = locked("conda", "a")
    assert (first.plan["source"], first.changed) == ("redist", True)
    assert locked("whole", "b").plan["source"] == "conda-forge"
    again = locked("whole", "a")
    assert (again.plan["source"], again.lock, again.changed, again.plan["warnings"]) == (
        "redist",
        first.lock,
        False,
        [],
    )
    assert locked("conda", "b").plan["source"] == "conda-forge"


def test_a_source_that_was_asked_for_is_not_replaced(locked):
    with pytest.raises(LockError, match="cuda-version"):
        locked("conda", source="conda-forge")


def test_when_both_fail_both_are_named_and_nothing_is_held(locked, tmp_path):
    (tmp_path / "web" / MANIFEST).unlink()
    with pytest.raises(LockError, match=r"(?s)cuda-version.*redistrib_12\.3\.2"):
        locked("conda")
    assert locked("whole").plan["source"] == "conda-forge"


def test_an_upgrade_that_falls_back_leaves_the_other_lock_whole(locked, tmp_path):
    locked("whole")
    before = {path: path.read_bytes() for path in tmp_path.glob("state/locks/*")}
    locked("conda", store=upgrade.stand_in(tmp_path / "draft", tmp_path / "state", "a", afresh=True))
    upgrade.accept([upgrade.Draft.of(tmp_path / "draft", "a")])
    assert {path: path.read_bytes() for path in before} == before
    assert locked("whole").plan["source"] == "redist"
