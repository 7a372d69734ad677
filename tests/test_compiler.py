"""The compiler of torch.compile and Triton. Molecule's scenarios run the real ones on bare hosts."""

import ast
import subprocess
import sys

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix import compiler
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.activation import write_activation
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.store import site_packages
from support import ROOT, program
from test_verification import store, verify  # noqa: F401 (a fixture)

PYTHON = f"3.{sys.version_info.minor}"
TELLING = """import json, os
folder = json.load(open("plan.json"))["compile_in"]
print("gpufleet-check", json.dumps({"name": "compile", "ok": True, "detail": folder and os.path.isdir(folder)}))
"""


@pytest.fixture
def generation(tmp_path):
    path = tmp_path / "generations/pytorch/1"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", path], check=True)
    write_activation(path, PYTHON, {})
    for name in ("ours/gcc", "ours/g++", "host/gcc", "host/g++"):
        program(tmp_path, name, "")
    return path


@pytest.mark.parametrize(
    ("programs", "unusable"),
    [
        ({}, ["CC", "CXX"]),
        ({"gcc": ""}, ["CXX"]),
        ({"gcc": "", "g++": "exit 1"}, ["CXX"]),
        ({"gcc": "", "g++": ""}, []),
    ],
)
def test_a_compiler_counts_only_if_it_compiles(generation, tmp_path, monkeypatch, programs, unusable):
    for name, body in programs.items():
        program(tmp_path, f"path/{name}", body)
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.setenv("CXX", "/bin/true")
    assert compiler.unusable_on_host(generation) == unusable


@pytest.mark.parametrize(
    ("unusable", "path", "given", "expected"),
    [
        ([], "host", {}, "- -"),
        ([], "bare", {}, "ours/gcc ours/g++"),
        (["CXX"], "host", {}, "- ours/g++"),
        (["CC", "CXX"], "bare", {"CC": "mine"}, "mine ours/g++"),
    ],
    ids=["the host's own", "a bare host of a shared prefix", "an old g++", "the user's choice"],
)
def test_a_bare_python_finds_a_compiler(generation, tmp_path, unusable, path, given, expected):
    compiler.provide(compiler.files(generation, PYTHON, tmp_path / "ours", unusable), check_mode=False)
    code = "import os; print(os.environ.get('CC', '-'), os.environ.get('CXX', '-'))"
    said = subprocess.check_output([generation / "bin/python", "-c", code], env={"PATH": f"{tmp_path}/{path}", **given})
    assert said.decode().replace(f"{tmp_path}/", "").strip() == expected


def test_hosts_of_one_prefix_do_not_rewrite_each_others_files(generation, tmp_path):
    hosts = [["CXX"], ["CC"], [], ["CXX"]]
    changed = [compiler.provide(compiler.files(generation, PYTHON, tmp_path, each), False) for each in hosts]
    assert changed == [True, True, False, False]
    assert compiler.withdraw(generation, PYTHON, check_mode=False)
    assert list(site_packages(generation, PYTHON).glob("*compiler*")) == []


def test_torch_compile_is_checked_where_a_compiler_was_promised_and_named_where_not(store):  # noqa: F811
    before = verify(store, program=TELLING, reuse=True)
    assert (before["status"], before["checks"][-1]["detail"]) == ("verified", None)
    assert before["not_checked"][0].startswith("torch.compile")
    compiler.provide(compiler.files(store.live("pytorch"), "3.12", store.root, []), check_mode=False)
    after = verify(store, program=TELLING, reuse=True)
    assert (after["checks"][-1]["detail"], after["not_checked"]) == (True, [])


@pytest.mark.parametrize(
    "pattern",
    ["module_utils/*/fatbin.py", "module_utils/*/torch_probe.py", "plugin_utils/payload/[cg]*/*.py"],
)
def test_what_runs_inside_an_environment_is_python_3_7(pattern):
    paths = list((ROOT / "plugins").glob(pattern))
    assert paths
    for path in paths:
        ast.parse(path.read_text(), str(path), feature_version=(3, 7))
