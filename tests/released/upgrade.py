"""Hosts, locks and a bundle that release 0.4.0 really made need nothing from today's code.

It takes minutes and needs git's history, so it runs only by name: `pytest tests/released/upgrade.py`.
"""

import re
import shutil

import pytest
import surface
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch import cache_usage
from released import lab
from stand_ins import publish
from support import ROOT, serve


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return lab.checkout("0.4.0", tmp_path_factory.mktemp("released"))


def contents(folder, pattern):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


def locks(hosts):
    return contents(hosts.folder, ".gpufleet/locks/*") | contents(hosts.folder, ".gpufleet/hosts/**/*")


def state(hosts):
    """Return the locks, the module files, the generations' own files, and the generations that there are."""
    found = locks(hosts)
    for pattern in ("modules/**/*", "hosts/*/envs/*/bin/activate*", "hosts/*/envs/*/etc/**/*"):
        found |= contents(hosts.folder, pattern)
    return found, sorted(hosts.folder.glob("hosts/*/generations/*/[0-9]*"))


def assert_nothing_changes(hosts):
    """Provision with today's code, and return the number of calls to each host."""
    before, hosts.source = state(hosts), ROOT
    output, calls = hosts.provision()
    assert re.findall(r"changed=(\d+)", output) == ["0", "0"], output
    assert "held as it was locked" not in output
    assert state(hosts) == before
    return calls


def test_hosts_and_locks_stay_as_they_are(released, tmp_path):
    with serve(lab.mirror(tmp_path / "web")) as url:
        hosts = lab.Lab(tmp_path / "lab", url, released)
        hosts.json("apply")
        publish(tmp_path / "web/simple", "six", "1.17.0")  # so that resolving again would show
        hosts.source = ROOT
        assert [host["drift"] for host in hosts.json("status")["hosts"]] == [[], []]
        assert_nothing_changes(hosts)  # this run looks closely, since the code has changed
        calls = assert_nothing_changes(hosts)
        assert (sorted(calls), max(calls.values()) <= 4) == (["a", "b"], True), calls
        assert [host["changes"] for host in hosts.json("lock", "--check")["hosts"]] == [[], []]
    cache = hosts.folder / "hosts/a/cache"
    downloads = {str(path.parent) for path in cache.glob("downloads/*/*")}
    assert set(cache_usage.survey(cache, 0, None, check_mode=True)["pruned"]) >= downloads != set()


def test_a_bundle_changes_no_host_that_it_installed_and_still_installs_another(released, tmp_path):
    with serve(lab.mirror(tmp_path / "web")) as url:
        near = lab.Lab(tmp_path / "near", url, released)
        near.json("bundle", "--os", "debian12", "-o", tmp_path / "lab.bundle")
    far = lab.Lab(tmp_path / "far", url, released, gpufleet_bundle=str(tmp_path / "lab.bundle"))
    far.json("apply")
    assert_nothing_changes(far)
    for name in ("hosts", ".gpufleet", "cache"):
        shutil.rmtree(far.folder / name)
    assert [host["status"] for host in far.json("apply", "-l", "b")["hosts"]] == ["ok"]
    assert contents(far.folder, ".gpufleet/locks/pytorch-*") == contents(near.folder, ".gpufleet/locks/pytorch-*")


def test_apex_keeps_its_recipe_its_lock_and_the_key_of_its_wheel(released, tmp_path):
    with serve(lab.mirror(tmp_path / "web")) as url:
        hosts = lab.Lab(tmp_path / "lab", url, released)
        hosts.json("apply", "-l", "a")
        before = hosts.apex_key(), locks(hosts)
        hosts.source = ROOT
        assert (hosts.apex_key(), locks(hosts)) == before


def test_every_command_prints_the_released_keys(tmp_path):
    with serve(lab.mirror(tmp_path / "web")) as url:
        printed = list(lab.use_every_command(lab.Lab(tmp_path / "lab", url, ROOT)))
    present = {key for command, output in printed for key in surface.keys(surface.OF_A_HOST.format(command), output)}
    assert sorted(set(filter(surface.needs_hosts, surface.PINNED.read_text().splitlines())) - present) == []
