"""What root runs, and what a host or a user's text can make the controller do."""

import hashlib
import json
import os
import stat
import subprocess
from pathlib import Path

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common import safe_paths
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch import download
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.store import Store
from ansible_collections.gpufleet.stack.plugins.module_utils.probe import system
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors import registry
from stand_ins import Fleet, web
from support import REPLAY, files, program, serve

ODD = """a b 'c' "d" $(touch ran) `touch ran` {{ 6 * 7 }} {% if %} 显卡 \\n;&"""
FOLDER, LINK = stat.S_IFDIR, stat.S_IFLNK


@pytest.mark.parametrize(
    ("place", "problem"),
    [
        (("/data", 0, 0, FOLDER | 0o775), None),
        (("/data", 0, 0, FOLDER | 0o1777), None),
        (("/data", 1000, 1000, FOLDER | 0o750), None),  # the one who called sudo
        (("/data", 0, 0, LINK | 0o777), None),
        (("/data", 0, 0, FOLDER | 0o777), "/data is writable by other users"),
        (("/data", 0, 50, FOLDER | 0o2775), "/data is writable by other users"),
        (("/data", 1001, 0, FOLDER | 0o755), "/data belongs to user 1001"),
        (("/data/gf", 1001, 0, LINK | 0o777), "belongs to user 1001"),
        (("/data/gf", 0, 0, FOLDER | 0o1777), "/data/gf is writable"),
    ],
)
def test_which_places_root_trusts(place, problem):
    def judged(*trusted):
        return safe_paths.judge([safe_paths.Place(*place)], ["/data/gf"], "1000", trusted)

    assert judged("# ours", "/data/") is None
    if problem:
        with pytest.raises(HostError, match=problem):
            judged("", "/dat", "/data/gf2")
    else:
        assert judged() is None


@pytest.fixture
def open_folder(tmp_path, monkeypatch):
    """Writable by all, with this user in the place of root."""
    monkeypatch.setattr(safe_paths, "is_root", lambda: True)
    monkeypatch.setenv("SUDO_UID", str(os.getuid()))
    (folder := tmp_path / "open").mkdir()
    folder.chmod(0o777)
    return folder


def test_root_refuses_a_prefix_that_others_can_alter_also_behind_a_link(open_folder, tmp_path):
    (tmp_path / "link").symlink_to(open_folder)
    open_folder.with_name("envs").mkdir()
    open_folder.with_name("envs").chmod(0o777)
    for prefix in (open_folder / "new", tmp_path / "link/new", tmp_path):
        with pytest.raises(HostError, match=r"(open|envs) is writable by other users; run without root"):
            Store(str(prefix))


def test_root_runs_a_checked_copy_of_such_an_installer_and_no_compiler_found_there(open_folder, tmp_path, monkeypatch):
    program(open_folder, "gcc", f"touch {tmp_path}/ran; echo gcc 9.9.9")
    file = {"location": str(open_folder / "gcc")}
    with pytest.raises(HostError, match="writable by other users"):
        download.obtain(file, tmp_path / "cache")
    sha256 = hashlib.sha256((open_folder / "gcc").read_bytes()).hexdigest()
    assert download.obtain({**file, "sha256": sha256}, tmp_path / "cache") == tmp_path / "cache" / sha256 / "gcc"
    monkeypatch.setenv("PATH", str(open_folder))
    assert (system._compilers(tmp_path, 5), (tmp_path / "ran").exists()) == ([], False)


def test_what_root_has_built_is_sealed(open_folder):
    (files(open_folder, {"lib/a.py": ""}) / "lib/a.py").chmod(0o775)
    safe_paths.seal(open_folder)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (open_folder, open_folder / "lib/a.py")] == [0o755] * 2


def test_what_a_host_says_is_never_a_template(lab, run, tmp_path, monkeypatch):
    name = f"Tesla P40 {{{{ lookup('pipe', 'touch {tmp_path}/ran') }}}}"
    replay = {path.name: path.read_text().replace("Tesla P40", name) for path in (REPLAY / "p40").iterdir()}
    replay["query.csv"] = replay["query.csv"].replace(name, f'"{name}"')
    monkeypatch.setenv("REPLAY", str(files(tmp_path / "replay", replay)))
    assert registry.probe(5)["gpus"][0]["name"] == name
    code, output, _ = run("apply", "--check", "--json", "-i", lab, "-l", "good")
    assert (code, json.loads(output)["hosts"][0]["gpus"][0]["name"]) == (0, name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_odd_paths_and_values_are_text_or_refused_by_name(tmp_path):
    with serve(web(tmp_path / "web")) as url:
        prefix = tmp_path / "hosts/显卡"
        fleet = Fleet(tmp_path / ODD, url, "a", gpufleet_gpus=[], gpufleet_prefix=str(prefix))
        stack = f"gpufleet_stacks: [{{name: pytorch, environment: {{ODD: !unsafe {json.dumps(ODD)}}}}}]"
        files(fleet.folder, {"group_vars/all.yml": stack})
        fleet.run("gpufleet", "apply")
        assert "a: no change" in fleet.run("gpufleet", "lock", "--upgrade")
        for wrong in (" ", "'", "$"):
            variables = json.dumps({"gpufleet_prefix": f"{tmp_path}/a{wrong}b"})
            assert f"holds {wrong!r}" in fleet.run("gpufleet", "history", "-e", variables, ok=False)
    python = [prefix / "envs/pytorch/bin/python", "-c", "import os; print(os.environ['ODD'])"]
    shell = ["sh", "-c", '. "$0"; printenv ODD', prefix / "envs/pytorch/bin/activate"]
    assert [subprocess.check_output(each, cwd=tmp_path).decode() for each in (python, shell)] == [f"{ODD}\n"] * 2
    assert (fleet.folder / ".gpufleet/hosts/a.json").exists()
    assert not [*tmp_path.rglob("ran"), *Path().glob("ran")]
