"""Running again repairs. `python -m power_cuts` does the same with a real file system."""

import os
import shutil
import subprocess

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common import files as common_files
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.module_utils.envs import generations
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.store import STATE, Store
from small_host import small, url  # noqa: F401 (fixtures)
from stand_ins import PYTHON, Fleet
from support import files

# ruff: noqa: F811


def regular_files(folder):
    paths = (folder / place / name for place, _, names in os.walk(folder) for name in names)
    return [path for path in paths if not path.is_symlink()]


def empty(folder):
    """Leave names without content, as a power cut does."""
    for path in regular_files(folder):
        os.truncate(path, 0)


def purge(folder):
    for path in regular_files(folder):
        path.unlink()


def as_built_by_0_4_0(small):
    (small.link / "etc/gpufleet/contents.json").unlink(missing_ok=True)


def works(small, generation):
    return small.torch() == ["2.6.0", f"{small.store.root}/generations/pytorch/{generation}"]


DAMAGE = {
    "a package's folder is deleted": lambda small: shutil.rmtree(small.site / "torch"),
    "one module is deleted": lambda small: (small.site / "torch/late.py").unlink(),
    "one module is empty, in the cache too": lambda small: os.truncate(small.site / "torch/late.py", 0),
    "the state is deleted": lambda small: (small.link / STATE).unlink(),
    "the state is empty": lambda small: os.truncate(small.link / STATE, 0),
    "the state is zeros": lambda small: (small.link / STATE).write_bytes(bytes(900)),
    "every file of the prefix is empty": lambda small: empty(small.store.root),
    "every file of the prefix is purged": lambda small: purge(small.store.root),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_next_run_builds_a_sound_generation(small, damage):
    small.converge()
    DAMAGE[damage](small)
    assert small.converge() == (True, 2)
    assert works(small, 2)
    assert small.converge() == (False, 2)


@pytest.mark.parametrize("prepare", [lambda _: None, as_built_by_0_4_0], ids=["new", "0.4.0"])
def test_use_is_no_drift_and_a_lost_file_is(small, prepare):
    small.converge()
    prepare(small)
    assert works(small, 1)
    shutil.rmtree(small.site / "torch/__pycache__", ignore_errors=True)
    assert (small.drift(), small.converge()) == ([], (False, 1))
    (small.site / "torch/late.py").unlink()
    assert [(kind, "torch/late.py" in words) for kind, words in small.drift()] == [("files", True)]
    assert small.converge() == (True, 2)


def test_an_upgrade_whose_files_never_reached_the_disk_is_built_again(small):
    small.converge()
    small.converge("new")
    small.store.switch("pytorch", small.store.root / "generations/pytorch/1")
    empty(small.store.root / "generations/pytorch/2/etc")
    assert small.converge("new") == (True, 3)
    assert works(small, 3)


def test_a_cache_that_a_dead_run_was_filling_is_not_trusted(small):
    """Here a file has its name and its size, so only the dead run's mark tells."""
    small.converge()
    (cached,) = small.store.cache.glob("uv/archive-v*/*/torch/late.py")
    size = cached.stat().st_size
    cached.unlink()
    cached.write_bytes(bytes(size))
    files(small.store.cache, {".unpacking/uv/dead": ""})
    assert small.converge("new") == (True, 2)
    assert works(small, 2)


def test_a_record_is_on_the_disk_before_it_has_its_name(tmp_path, monkeypatch):
    named_when_synced = []
    monkeypatch.setattr(os, "fsync", lambda _: named_when_synced.append((tmp_path / "record").exists()))
    common_files.write(tmp_path / "record", "text")
    assert named_when_synced == [False]


@pytest.mark.parametrize("prepare", [lambda _: None, as_built_by_0_4_0], ids=["new", "0.4.0"])
@pytest.mark.parametrize("command", [["mv"], ["cp", "-a"]], ids=" ".join)
def test_a_moved_or_copied_prefix_is_built_anew(small, tmp_path, command, prepare):
    small.converge()
    prepare(small)
    subprocess.run([*command, small.store.root, tmp_path / "bigdisk"], check=True)
    small.store = Store(str(tmp_path / "bigdisk"))
    assert small.converge() == (True, 2)
    assert works(small, 2)
    with pytest.raises(HostError, match=r"was built as .*prefix/generations/pytorch/1"):
        generations.roll_back(small.store, "pytorch", None, False)


def test_another_path_to_the_same_prefix_is_no_move(small, tmp_path):
    small.converge()
    small.store.root.rename(tmp_path / "bigdisk")
    small.store.root.symlink_to("bigdisk")
    small.store = Store(str(tmp_path / "bigdisk"))
    assert small.converge() == (False, 1)


def test_an_environment_that_has_lost_its_state_can_be_removed(small):
    small.converge()
    (small.link / STATE).unlink()
    assert small.store.root / "generations/pytorch/1" in generations.remove(small.store, "pytorch", False)
    assert not os.path.lexists(small.link)


@pytest.mark.parametrize("setting", ["link mode", "constraint"])
def test_the_hosts_own_uv_settings_change_nothing(small, tmp_path, monkeypatch, setting):
    if setting == "link mode":
        monkeypatch.setenv("UV_LINK_MODE", "symlink")
    else:
        files(tmp_path, {"config/uv/uv.toml": 'constraint-dependencies = ["six<1"]\n'})
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    small.converge()
    shutil.rmtree(small.store.cache)
    assert works(small, 1)


def test_hosts_of_a_shared_prefix_do_not_resize_each_others_jobs(small):
    def converge_on(name, gpus):
        small.store.suffix, cards = f"@{name}", ["NVIDIA A100, 81920 MiB"] * gpus
        stack = {**small.spec.stack, "job": {"gpus": gpus}}
        path = small.site.relative_to(small.link) / "gpufleet_jobs/plan.json"
        return small.converge(stack=stack, files={str(path): f'{{"job": {{"gpus": {gpus}}}}}'}, gpus=cards)

    assert [converge_on("a", 8), converge_on("b", 8)] == [(True, 1), (False, 1)]
    with pytest.raises(HostError, match="shared with a, which built this environment and sized its jobs otherwise"):
        converge_on("c", 2)


def test_a_first_install_that_fails_its_verification_is_not_offered(tmp_path, url):
    fleet = Fleet(tmp_path, url, "a", gpufleet_gpus=[])
    said = fleet.run("gpufleet", "apply", "--pin", "torch=2.4.1", "--pin", f"python={PYTHON}", ok=False)
    assert "To use it" not in said
    assert "nothing is live yet" in said
    assert not os.path.lexists(tmp_path / "hosts/a/envs/pytorch")


def test_an_unknown_group_is_refused_before_anything_is_built(tmp_path, url):
    said = Fleet(tmp_path, url, "a", gpufleet_gpus=[], gpufleet_group="no-such-group").play(ok=False)
    assert "no-such-group" in said
    assert not list(tmp_path.glob("hosts/a/generations/*/[0-9]*"))
