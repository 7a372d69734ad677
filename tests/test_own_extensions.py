"""A stack entry's `extensions`: how they are written, what is read from them, and their place in locks."""

import hashlib
import os
import subprocess
import sys
import tarfile

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common import git_checkout
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch import sdists
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError, LockError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.envs import docker_extensions
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs import local_sources, project_metadata
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.mirrors import Network
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import parse_stacks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks import recovery
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.locker import Locker
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.resolvers import pypi
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver.solver import solve
from stand_ins import index, publish, web
from support import CATALOGUE, files, host, program, serve
from uv import find_uv_bin

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "protocol.file.allow=always"]
# As CUDA projects do, it needs torch before it tells anything.
SETUP = "import torch\nfrom setuptools import setup\nsetup(name='knn', install_requires=['six', 'torch'])\n"


def request(folder, *extensions, **entry):
    return parse_stacks([{"name": "pytorch", "extensions": list(extensions), **entry}], CATALOGUE, folder=folder)[0]


def committed(folder, contents):
    files(folder, contents)
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm."], ["tag", "-fam.", "v1"]):
        subprocess.run([*GIT, *command], cwd=folder, check=True, capture_output=True)
    return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=folder, text=True).strip()


def sdist(folder, version, contents):
    source = files(folder / f"knn-{version}", contents)
    (folder / "knn").mkdir(exist_ok=True)
    with tarfile.open(path := folder / f"knn/knn-{version}.tar.gz", "w:gz") as archive:
        archive.add(source, source.name)
    return path


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Torch_Cluster == 1.6.3", {"name": "torch-cluster", "source": {"package": "torch-cluster==1.6.3"}}),
        (
            "git+https://example.org/lab/Knn.git@v1",
            {"name": "knn", "source": {"git": "https://example.org/lab/Knn.git", "commit": "v1"}},
        ),
        (
            "git+ssh://git@example.org/lab/nn@dev/x#subdirectory=bindings/torch&egg=tcnn",
            {
                "name": "tcnn",
                "source": {"git": "ssh://git@example.org/lab/nn", "commit": "dev/x"},
                "subdirectory": "bindings/torch",
            },
        ),
        (
            "ops @ https://example.org/v1.tar.gz",
            {"name": "ops", "source": {"url": "https://example.org/v1.tar.gz"}},
        ),
        (
            {"git": "git@example.org:lab/gs.git", "commit": "v1", "subdirectory": "simple_knn/", "submodules": False},
            {
                "name": "simple-knn",
                "source": {"git": "ssh://git@example.org/lab/gs.git", "commit": "v1"},
                "subdirectory": "simple_knn",
                "submodules": [],
            },
        ),
    ],
)
def test_the_ways_to_write_one(tmp_path, typed, meant):
    assert request(tmp_path, typed).extensions == [meant]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("git+https://example.org/knn.git", "needs `commit`"),
        ("git+https://me:secret@example.org/knn.git@v1", "holds credentials"),
        ("https://example.org/knn.git", "Write a repository as git"),
        ("./missing", "a relative path starts at the inventory"),
        ("apex", r"use `extras: \[apex\]`"),
        (None, "is empty"),
        ({"package": "knn", "path": "knn"}, "needs one source"),
        ({"package": "knn", "subdir": "x"}, "did you mean 'subdirectory'"),
        ({"package": "knn", "subdirectory": "../x"}, "inside the source"),
        ({"package": "knn", "variables": {"WITH_CUDA": True}}, "put it in quotes"),
        ({"package": "knn", "variables": {"A B": "1"}}, "must map names to values"),
        ({"package": "knn", "imports": ["my-knn"]}, "as Python imports them"),
        ({"url": "https://example.org/knn.tar.gz", "sha256": "abc"}, "64 hexadecimal digits"),
    ],
)
def test_a_wrong_one_is_refused_with_the_way_out(tmp_path, typed, message):
    with pytest.raises(InputError, match=message):
        request(tmp_path, typed)


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        ({"setup.py": SETUP}, ["six", "torch"]),
        ({"setup.py": "\ufeff" + SETUP.replace("\n", "\r\n")}, ["six", "torch"]),
        ({"setup.py": "NEEDS = ['six']\nsetup(install_requires=NEEDS)"}, ["six"]),
        ({"setup.py": "import pkg_resources\nsetup(setup_requires=['cython'])"}, ["cython", "setuptools<80"]),
        ({"setup.py": "setup(install_requires=read('requirements.txt'))", "requirements.txt": "six # why\n"}, ["six"]),
        ({"setup.py": "setup()", "setup.cfg": "[options]\ninstall_requires =\n  six\n  tqdm>=4\n"}, ["six", "tqdm>=4"]),
        (
            {
                "setup.py": "setup(install_requires=f())",
                "PKG-INFO": 'Requires-Dist: six\nRequires-Dist: a; extra == "x"',
            },
            ["six"],
        ),
        (
            {
                "setup.py": "setup(install_requires=f())",
                "PKG-INFO": "",
                "k.egg-info/requires.txt": "\n[test]\npytest\n",
            },
            [],
        ),
        (
            {"pyproject.toml": "build-system.requires = ['torch==2.1', 'cmake']\nproject.dependencies = ['six']"},
            ["cmake", "six"],
        ),
    ],
)
def test_requirements_are_read_without_running_the_project(tmp_path, contents, expected):
    assert project_metadata.requirements(files(tmp_path, contents), "knn") == expected


def test_requirements_that_are_computed_must_be_stated(tmp_path):
    files(tmp_path, {"knn/setup.py": "needs = ['six']\nneeds.append('tqdm')\nsetup(install_requires=needs)"})
    with pytest.raises(InputError, match="list them in `requirements` of that extension"):
        request(tmp_path, "./knn")
    assert request(tmp_path, {"path": "knn", "requirements": ["tqdm"]}).packages == ["tqdm"]


def test_a_local_archive_and_a_folder_that_needs_another_extension(tmp_path):
    files(tmp_path, {"a/setup.py": "setup(install_requires=['knn', 'torch_scatter'])"})
    found = request(tmp_path, str(sdist(tmp_path, "1.0", {"setup.py": SETUP})), "./a")
    assert [extension["name"] for extension in found.extensions] == ["knn", "a"]
    assert (found.packages, found.extras) == (["six", "torch"], ["torch-scatter"])


def test_only_a_change_of_the_sources_changes_a_folders_digest(tmp_path):
    before = local_sources.sha256(files(tmp_path, {"setup.py": SETUP, "csrc/a.cu": "one"}))
    leftovers = ["build/a.o", ".git/HEAD", "k.egg-info/x", "k.cpython-312-x86_64-linux-gnu.so", "env/pyvenv.cfg"]
    files(tmp_path, dict.fromkeys(leftovers, "x"))
    (tmp_path / "csrc/up").symlink_to(tmp_path)
    os.utime(tmp_path / "setup.py", (1, 1))
    assert local_sources.sha256(tmp_path) == before
    assert local_sources.sha256(files(tmp_path, {"csrc/a.cu": "two"})) != before


@pytest.fixture
def lock(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_NO_CACHE", "1")
    monkeypatch.setenv("RATTLER_CACHE_DIR", str(tmp_path / "rattler"))
    publish(web(tmp_path / "web") / "simple", "six", "1.0")
    for version in ("1.0", "2.0"):
        index(sdist(tmp_path / "web/simple", version, {"setup.py": SETUP, "PKG-INFO": "Metadata-Version: 2.1\n"}))
    with serve(tmp_path / "web") as url:

        def lock(*extensions):
            asked = request(tmp_path, *extensions, pins={"torch": "2.6.0", "python": f"3.{sys.version_info.minor}"})
            stack = solve(host("T4"), [asked], ["pypi"], CATALOGUE)["stacks"]["pytorch"]
            network = Network({"pypi": [f"{url}/simple"], "conda": [f"{url}/conda"]})
            return {"format": 1, **Locker(None, network).resolve(stack["install"]["lock_request"])}

        lock.url = url
        yield lock


def test_a_source_release_is_locked_with_its_requirements_and_found_again(lock, tmp_path):
    made = lock("knn<2")
    sha256 = hashlib.sha256((tmp_path / "web/simple/knn/knn-1.0.tar.gz").read_bytes()).hexdigest()
    assert made["extensions"] == {"knn": {"package": "knn", "version": "1.0", "sha256": sha256}}
    assert {"six", "knn"} & {row["name"] for row in made["wheels"]} == {"six"}
    row = {"name": "knn", "version": "1.0", "file": "the source of knn"}
    assert pypi.locate([row], made["request"], f"{lock.url}/simple")[sha256].endswith("/knn-1.0.tar.gz")


def test_a_host_and_an_image_fetch_a_source_release_without_running_it(lock, tmp_path):
    source, root = lock("knn<2")["extensions"]["knn"], files(tmp_path / "env", {"bin/activate": ""})
    (root / "bin/uv").symlink_to(find_uv_bin())
    program(root, "bin/python", f'exec {sys.executable} "$@"')
    found = sdists.fetch(source, root, [f"{lock.url}/empty", f"{lock.url}/simple"], tmp_path / "downloads")
    assert found.name == "knn-1.0.tar.gz"
    script = "; ".join(docker_extensions._fetching({"source": source}, root)).replace("/tmp/build", str(tmp_path))
    variables = {"PATH": f"{root}/bin:{os.defpath}", "PYPI_INDEX": f"{lock.url}/simple"}
    (tmp_path / "source").mkdir()
    subprocess.run(["sh", "-ec", script], cwd=tmp_path / "source", env=variables, check=True)
    assert (tmp_path / "source/setup.py").read_text() == SETUP


def test_an_archives_address_is_locked_by_its_hash(lock):
    url = f"{lock.url}/simple/knn/knn-2.0.tar.gz"
    assert lock(url)["extensions"]["knn"]["location"] == url
    with pytest.raises(LockError, match="has the SHA-256"):
        lock({"url": url, "sha256": "0" * 64})


@pytest.mark.parametrize("name", ["v1", "short", "branch"])
def test_a_repositorys_subfolder_is_locked_to_a_commit(lock, tmp_path, name):
    commit = committed(tmp_path / "repository", {"ops/setup.py": SETUP})
    subprocess.run(["git", "branch", "branch"], cwd=tmp_path / "repository", check=True)
    made = lock(
        {"git": str(tmp_path / "repository"), "commit": name.replace("short", commit[:7]), "subdirectory": "ops"}
    )
    assert (made["extensions"]["ops"]["commit"], "six" in str(made["wheels"])) == (commit, True)
    assert recovery.checked(made, "node") == made
    made["extensions"]["ops"]["git"] = "https://example.org/another"
    with pytest.raises(LockError, match="is not as gpufleet writes them"):
        recovery.checked(made, "node")


def test_a_missing_commit_is_named(lock, tmp_path):
    committed(tmp_path / "repository", {"setup.py": SETUP})
    with pytest.raises(LockError, match="has no tag, branch or commit v2"):
        lock({"git": str(tmp_path / "repository"), "commit": "v2"})


def test_only_the_named_submodules_are_fetched(tmp_path):
    committed(tmp_path / "glm", {"glm.h": ""})
    committed(tmp_path / "gone", {"large": ""})
    committed(top := tmp_path / "top", {"setup.py": SETUP})
    for name in ("glm", "gone"):
        subprocess.run([*GIT, "submodule", "add", "-q", tmp_path / name], cwd=top, check=True)
    commit = committed(top, {})
    (tmp_path / "gone").rename(tmp_path / "away")
    (copy := tmp_path / "copy").mkdir()
    for step in git_checkout.for_extension(str(top), commit, ["glm"]):
        subprocess.run([*GIT, *step], cwd=copy, check=True, capture_output=True)
    assert ((copy / "glm/glm.h").exists(), list((copy / "gone").iterdir())) == (True, [])


@pytest.mark.parametrize(("options", "toolkit"), [({}, None), ({"gpu_code": False}, "cuda-12.4")])
def test_one_that_compiles_on_first_use_gets_a_toolkit(tmp_path, options, toolkit):
    asked = request(tmp_path, {"package": "knn", **options}, pins={"torch": "2.6.0"})
    assert solve(host("T4"), [asked], ["pypi"], CATALOGUE)["stacks"]["pytorch"]["install"]["toolkit"] == toolkit


def test_a_host_with_no_gpu_is_refused(tmp_path):
    (conflict,) = solve(host("none"), [request(tmp_path, "knn")], ["pypi"], CATALOGUE)["conflicts"]
    assert "drop the knn extension" in conflict["way_out"]
