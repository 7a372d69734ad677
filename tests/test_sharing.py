"""Share an environment with a group, and publish its module file, without touching what is the user's."""

import grp
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.module_utils.envs import publishing
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.activation import write_activation
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.store import LOCK_COPY, Store, write_state
from ansible_collections.gpufleet.stack.plugins.modules import env_publish
from stand_ins import Fleet, web
from support import files, serve

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files to any group, and be any user")
GROUP = grp.getgrnam("staff")
MEMBER = {"user": 65534, "group": 65534, "extra_groups": [GROUP.gr_gid]}
STRANGER = {**MEMBER, "extra_groups": []}
LMOD = Path("/usr/share/lmod/lmod/init/bash")
COMMIT = "c" * 40


@pytest.fixture
def place(tmp_path):
    """Give a folder that other users can reach, and a umask that would shut them out."""
    folder = Path(subprocess.check_output(["mktemp", "-d"], text=True).strip())
    folder.chmod(0o755)
    umask = os.umask(0o077)
    yield folder
    os.umask(umask)
    shutil.rmtree(folder)


def installed(prefix, variables=None, editable=False):
    generation = files(prefix / "generations/e/1", {"bin/python": "", "lib/torch.py": ""})
    files(generation, {LOCK_COPY: json.dumps({"git": {"commit": COMMIT} if editable else None})})
    pins = {"python": "3.11", "torch": "2.6.0", "variant": "cpu"}
    write_activation(generation, "3.11", variables or {})
    write_state(generation, {"plan": {"pins": pins, "environment": variables or {}, "editable": editable}})
    Store(str(prefix)).switch("e", generation)
    return generation


def publish(prefix, **options):
    given = {"name": "e", "group": None, "modulefiles": None, "kernels": None, "check_only": False}
    return env_publish._publish({**given, "prefix": str(prefix), **options}, False)["changed"]


def can_read(who, path):
    return subprocess.run(["cat", path], capture_output=True, check=False, **who).returncode == 0


def rights(*paths):
    return [(path.stat().st_mode, path.stat().st_gid) for path in paths]


def test_the_users_own_files_in_the_prefix_keep_their_mode_and_group(place):
    mine = ["src/private/key", "etc/token", "toolkits/mine/licence", "envs/thesis/data", "src/team/plan"]
    files(place, dict.fromkeys(mine, "mine"))
    (place / "src/team").chmod(0o2775)
    (place / "envs").chmod(0o755)
    paths = [place, *(place / part for name in mine for part in (name, *Path(name).parents))]
    installed(place)
    before = rights(*paths)
    assert [publish(place, group="staff") for _ in range(2)] == [True, False]
    assert rights(*paths) == before
    assert [can_read(who, place / "envs/e/lib/torch.py") for who in (MEMBER, STRANGER)] == [True, False]


def test_toolkits_and_nccls_settings_are_shared(place):
    made = {"toolkits/cuda-12.4/gpufleet.json": "{}", "toolkits/cuda-12.4/a": "", "etc/nccl@a.conf": "# BEGIN gpufleet"}
    installed(prefix := files(place / "prefix", made))
    publish(prefix, group="staff")
    assert [name for name in made if not can_read(MEMBER, prefix / name)] == []


def test_a_prefix_behind_a_link_is_opened(place):
    installed(place / "real")
    (place / "link").symlink_to("real")
    publish(place / "link", group="staff")
    assert can_read(MEMBER, place / "link/envs/e/lib/torch.py")


def test_a_closed_folder_that_holds_the_users_files_is_refused_and_stays_closed(place):
    installed(home := files(place / "home", {"diary": "mine"}))
    (place / "link").symlink_to("home")
    before = rights(home)
    with pytest.raises(HostError, match=r"cannot enter .*/home, which is left alone since it also holds diary"):
        publish(place / "link", group="staff")
    assert rights(home) == before


def test_of_an_editable_checkout_the_code_is_shared_and_the_users_additions_are_not(place):
    checkout = files(place / f"prefix/src/e-{COMMIT[:12]}", {"pkg/train.py": ""})
    for step in (["init", "--quiet"], ["add", "."]):
        subprocess.run(["git", *step], cwd=checkout, check=True)
    files(checkout, dict.fromkeys(["pkg/fast.so", "pkg/version.py", ".env", "pkg/local_settings.py", "runs/a.so"], ""))
    installed(place / "prefix", editable=True)
    publish(place / "prefix", group="staff")
    readable = [path.name for path in sorted(checkout.rglob("*")) if path.is_file() and can_read(MEMBER, path)]
    assert readable == ["fast.so", "train.py", "version.py"]


def loaded(who, modules, name):
    if not LMOD.exists():
        pytest.skip("run tools/test_shells.sh")
    show = f'printf "%s|" "${{{name}-unset}}"'
    script = f". {LMOD}; module use {modules}; module load gpufleet/e; {show}; module unload gpufleet/e; {show}"
    given = {"PATH": os.defpath, "HOME": "/nonexistent"}
    return subprocess.check_output(["bash", "-c", script], env=given, cwd="/", text=True, **who)


@pytest.mark.parametrize(("group", "for_a_member"), [("staff", "s3cret $x'"), (None, "unset")])
def test_lmod_gives_a_token_only_to_those_it_is_shared_with(place, group, for_a_member):
    os.umask(0o022)
    installed(place / "prefix", {"HF_TOKEN": "s3cret $x'", "NOTE": "for all"})
    assert [publish(place / "prefix", group=group, modulefiles=str(place / "m")) for _ in range(2)] == [True, False]
    assert "s3cret" not in (place / "m/gpufleet/e.lua").read_text()
    found = [loaded(who, place / "m", "HF_TOKEN") for who in ({}, MEMBER, STRANGER)]
    assert found == ["s3cret $x'|unset|", f"{for_a_member}|unset|", "unset|unset|"]
    assert loaded(STRANGER, place / "m", "NOTE") == "for all|unset|"


def test_a_token_leaves_the_module_file_that_an_earlier_release_wrote(place):
    installed(place / "prefix", {"HF_TOKEN": "s3cret"})
    files(place, {"m/gpufleet/e.lua": '-- Written by gpufleet.\npushenv("HF_TOKEN", "s3cret")\n'})
    assert publish(place / "prefix", modulefiles=str(place / "m"))
    assert "s3cret" not in (place / "m/gpufleet/e.lua").read_text()


def test_a_module_file_has_no_more_readers_than_its_environment(place):
    installed(prefix := place / "prefix", {"LAB_THING": "s3cret"})
    readers = []
    for group in (None, "staff"):
        assert [publish(prefix, group=group, modulefiles=str(place / "m")) for _ in range(2)] == [True, False]
        readers.append([can_read(who, place / "m/gpufleet/e.lua") for who in (MEMBER, STRANGER)])
    assert readers == [[False, False], [True, False]]


@pytest.mark.parametrize("make", [Path.touch, lambda path: path.symlink_to("gone.lua")])
def test_an_empty_file_or_a_link_of_the_users_is_not_replaced(tmp_path, make):
    make(path := tmp_path / "e.lua")
    with pytest.raises(HostError, match="was not made by gpufleet"):
        publishing.place(path, "-- Written by gpufleet.\n", False)


def test_a_wrong_group_is_refused_before_anything_is_built(tmp_path):
    with serve(web(tmp_path / "web")) as url:
        output = Fleet(tmp_path, url, "a", gpufleet_gpus=[], gpufleet_group="no-such-team").play(ok=False)
    assert "there is no group 'no-such-team'" in output
    assert not list(tmp_path.glob("hosts/a/generations/pytorch/[0-9]*"))
