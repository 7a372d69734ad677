import json
import os
import time

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch import cache_marks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common import paths
from support import files

MARK = ".made-by-gpufleet"
OLD, NEW, COMPILED = f"downloads/{'a' * 64}", f"downloads/{'b' * 64}", f"wheels/apex-{'c' * 12}"


@pytest.fixture
def cache(tmp_path):
    sizes = {f"{OLD}/a": 3000, f"{NEW}/b": 2000, f"{COMPILED}/c": 1000, "uv/torch": 9000, "downloads/thesis/a": 1}
    folder = files(tmp_path / "prefix/cache", {name: "x" * size for name, size in sizes.items()})
    files(folder, dict.fromkeys([f"{OLD}/.whole", f"{NEW}/.whole", f"{COMPILED}/{MARK}", f"uv/{MARK}"], ""))
    os.link(folder / "uv/torch", tmp_path / "in-an-environment")
    for name, days in ((OLD, 40), (COMPILED, 10)):
        os.utime(folder / name, (time.time() - days * 86400,) * 2)
    return folder


@pytest.mark.parametrize(
    ("arguments", "gone"),
    [
        ([], []),
        (["prune", "--check"], []),
        (["prune"], [OLD]),
        (["prune", "--days=0"], [OLD, NEW, COMPILED]),
        (["prune", "--max-size=2.5kB"], [OLD, COMPILED]),
    ],
)
def test_pruning_takes_the_longest_unused_and_only_what_is_gpufleets(run, cache, arguments, gone):
    assert run("cache", "--dir", cache, *arguments)[0] == 0
    assert [name for name in (OLD, NEW, COMPILED, "uv", "downloads/thesis") if not (cache / name).exists()] == gone


def test_a_hosts_cache_is_pruned_through_ansible(run, lab, cache):
    code, output, _ = run("cache", "prune", "--days=0", "-i", lab, "-l", "good", "--json")
    kinds = json.loads(output)["hosts"][0]["cache"]["kinds"]
    assert (code, kinds["downloads"]["pruned_bytes"], kinds["unpacked"]["entries"]) == (0, 5000, 1)


@pytest.mark.parametrize(
    "arguments", [["--days=3"], ["prune", "--days=-1"], ["prune", "--days=nan"], ["prune", "--max-size=50"]]
)
def test_a_doubtful_limit_prunes_nothing(run, cache, arguments):
    assert (run("cache", "--dir", cache, *arguments)[0], (cache / OLD).exists()) == (2, True)


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


PACKAGE = json.dumps({"url": "https://example.org/conda-forge/linux-64/zlib-1.3-0.conda"})
USERS_OWN = {
    "conda/envs/thesis/data": "x" * 3000,
    "uv/notes.txt": "mine",
    f"{OLD}/dataset.csv": "mine",
    f"{COMPILED}/apex-0.1-py3-none-any.whl": "mine",
    f"bundles/{'d' * 64}/app.js": "mine",
    ".removed/draft.tex": "mine",
}
OTHER_TOOLS = {"conda/pkgs/zlib-1.3-0/info/repodata_record.json": PACKAGE, "uv/CACHEDIR.TAG": "", "uv/archive-v0/a": ""}


@pytest.mark.parametrize("contents", [USERS_OWN, OTHER_TOOLS])
@pytest.mark.parametrize("limit", ["--days=0", "--max-size=0"])
def test_folders_that_only_have_the_names_of_gpufleets_are_left_alone(run, tmp_path, contents, limit):
    before = listing(scratch := files(tmp_path / "scratch", contents))
    code, output, _ = run("cache", "prune", "--dir", scratch, limit)
    assert (code, listing(scratch)) == (0, before)
    assert f"left alone, since gpufleet's mark is not on it: {scratch}/conda" in output


def test_what_is_pruned_is_named_and_its_neighbours_stay(run, cache):
    files(cache, {"downloads/.removed/draft.tex": "mine"})
    assert f"would prune {cache / OLD}\n" in run("cache", "prune", "--dir", cache, "--check")[1]
    pruned = json.loads(run("cache", "prune", "--dir", cache, "--json")[1])["hosts"][0]["cache"]["pruned"]
    assert (pruned, (cache / "downloads/.removed/draft.tex").exists()) == ([str(cache / OLD)], True)


@pytest.mark.parametrize("contents", [USERS_OWN, OTHER_TOOLS])
@pytest.mark.parametrize("tool", ["uv", "conda"])
def test_a_tool_unpacks_beside_a_users_folder_which_never_becomes_prunable(run, tmp_path, contents, tool):
    cache = files(tmp_path / "prefix/cache", contents)
    before = listing(cache / tool)
    own = files(cache_marks.unpacking_folder(cache, tool), {"package": "x"})
    files(cache.parent, {"generations/pytorch/1/etc/gpufleet/state.json": "{}"})
    for _ in range(2):
        assert run("cache", "prune", "--dir", cache, "--days=0")[0] == 0
    assert (listing(cache / tool), (own / "package").exists()) == (before, False)


def test_the_unmarked_caches_of_earlier_releases_are_known_by_what_they_hold(run, tmp_path):
    cache = tmp_path / "prefix/cache"
    record = json.dumps({"url": f"file://{cache}/{OLD}/zlib-1.3-0.conda"})
    earlier = {f"conda/pkgs/file{cache}/{OLD}/zlib-1.3-0/info/repodata_record.json": record, "conda/pkgs/urls.txt": ""}
    earlier |= {"uv/CACHEDIR.TAG": "", "uv/archive-v0/a": "", f"{COMPILED}/apex-0.1-py3-none-any.whl": ""}
    files(cache, earlier | {f"{OLD}/.partial": "", f"{OLD}/.lock": "", f"bundles/{'d' * 64}/.whole": ""})
    files(cache.parent, {"generations/pytorch/1/etc/gpufleet/state.json": "{}"})
    assert run("cache", "prune", "--dir", cache, "--days=0")[0] == 0
    assert listing(cache) == [".lock", "bundles", "downloads", "wheels"]


@pytest.mark.parametrize(
    ("variable", "existing", "expected"),
    [
        ("{}/xdg", [], "xdg/gpufleet"),
        ("{}/xdg", ["home/.cache/gpufleet/a"], "home/.cache/gpufleet"),
        ("{}/xdg", ["home/.cache/gpufleet/a", "xdg/gpufleet/a"], "xdg/gpufleet"),
        ("relative", [], "home/.cache/gpufleet"),
        ("", [], "home/.cache/gpufleet"),
    ],
)
def test_the_cache_follows_xdg_unless_an_earlier_release_made_one(
    run, tmp_path, monkeypatch, variable, existing, expected
):
    files(tmp_path, dict.fromkeys(existing, ""))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", variable.format(tmp_path))
    assert json.loads(run("cache", "--json")[1])["hosts"][0]["cache"]["path"] == str(tmp_path / expected)


def test_the_locks_follow_xdg_unless_an_earlier_release_made_some(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "xdg"))
    assert paths.default_locks() == tmp_path / "xdg/gpufleet"
    files(tmp_path, {".local/state/gpufleet/locks/a.json": "{}"})
    assert paths.default_locks() == tmp_path / ".local/state/gpufleet"
