import subprocess

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.module_utils.extensions.wheel_build import job_count, switch_on
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError, LockError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.delivery import wheel_cache
from ansible_collections.gpufleet.stack.plugins.plugin_utils.extensions.apex import plan_apex
from support import CATALOGUE, files, host, plan

SWITCH = [{"flag": "--cpp_ext", "variable": "APEX_CPP_EXT"}]


def stack(gpu="V100", **pins):
    return plan(host(gpu), **pins)["stacks"]["pytorch"]


@pytest.mark.parametrize(
    ("torch", "commit"),
    [("1.8.1", "3fe10b5"), ("1.12.1", "22.03"), ("2.4.1", "24.04.01"), ("2.6.0", "e13873d"), ("2.10.0", "25.09")],
)
def test_the_revision_follows_torch(torch, commit):
    assert plan_apex(stack(torch=torch), [], None, None)["source"]["commit"].startswith(commit)


def test_extensions_that_the_gpu_cannot_run_are_left_out():
    asked = ["--cuda_ext", "fast_multihead_attn", "fmha"]
    assert [list(plan_apex(stack(gpu), asked, None, None)["left_out"]) for gpu in ("P40", "V100", "A100")] == [
        asked[1:],
        ["fmha"],
        [],
    ]
    with pytest.raises(InputError, match="did you mean 'xentropy'"):
        plan_apex(stack(), ["xentrophy"], None, None)


def test_apex_without_a_gpu_is_refused_in_the_plan():
    assert (
        "drop the apex extra" in plan(host("none"), {"name": "fairseq", "extras": ["apex"]})["conflicts"][0]["way_out"]
    )


def test_the_interface_is_read_from_the_revision():
    assert switch_on('if "--cpp_ext" in sys.argv:', SWITCH) == (["--cpp_ext"], {})
    assert switch_on('{"APEX_CPP_EXT": "--cpp_ext"}', SWITCH) == ([], {"APEX_CPP_EXT": "1"})
    with pytest.raises(HostError, match="knows neither --cpp_ext nor APEX_CPP_EXT"):
        switch_on("setup(name='apex')  # the Pyramid toolkit", SWITCH)


@pytest.mark.parametrize(
    ("gib", "swap", "limit", "jobs"),
    [(2, 0, "max", 1), (17, 0, "max", 4), (17, 16, "max", 6), (500, 0, "max", 32), (500, 0, 8 << 30, 2)],
)
def test_jobs_fit_memory(tmp_path, gib, swap, limit, jobs):
    memory = f"MemAvailable: {gib << 20} kB\nSwapFree: {swap << 20} kB\n"
    assert (
        job_count(4096, 32, files(tmp_path, {"proc/meminfo": memory, "sys/fs/cgroup/memory.max": str(limit)})) == jobs
    )


def test_all_that_a_wheel_depends_on_is_in_its_key():
    base = {"torch": "2.6.0", "variant": "cu124", "python": "3.11"}
    stacks = [
        stack(**base),
        stack("A100", **base),
        *(stack(**base | other) for other in ({"torch": "2.5.1"}, {"variant": "cu126"}, {"python": "3.12"})),
    ]
    targets = [wheel_cache.target(each, CATALOGUE) for each in stacks]
    assert len({str(target) for target in targets}) == 5
    assert [target["cxx11_abi"] for target in targets] == [False, False, False, True, False]


@pytest.mark.parametrize(
    ("name", "fits"),
    [
        ("apex-0.1-cp311-cp311-linux_x86_64.whl", True),
        ("flash_attn-2.7.4%2Bcu12torch2.6cxx11abiFALSE-cp311-cp311-linux_x86_64.whl", True),
        ("flash_attn-2.7.4+cu12torch2.6cxx11abiTRUE-cp311-cp311-linux_x86_64.whl", False),
        ("apex-0.1+cu128torch2.6-cp311-cp311-linux_x86_64.whl", False),
        ("apex-0.1+cu124torch2.5-cp311-cp311-linux_x86_64.whl", False),
        ("apex-0.1-cp312-cp312-linux_x86_64.whl", False),
        ("apex-0.9.10-py3-none-any.whl", False),
    ],
)
def test_a_prebuilt_wheels_name(name, fits):
    wanted = wheel_cache.target(stack(torch="2.6.0", variant="cu124", python="3.11"), CATALOGUE)
    assert wheel_cache.name_fits(f"https://example.org/{name}", wanted) == fits


def test_a_damaged_wheel_is_not_in_the_cache(tmp_path):
    wheel = files(tmp_path, {"a.whl": "whole"}) / "a.whl"
    wheel_cache.keep(wheel, wheel_cache.sha256_of(wheel))
    assert wheel_cache.cached(tmp_path)
    wheel.write_text("who")
    assert not wheel_cache.cached(tmp_path)


def test_an_annotated_tag_resolves_to_its_commit(tmp_path):
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-q"], ["commit", "-qm.", "--allow-empty"], ["tag", "-am.", "25.09"]):
        subprocess.run([*git, *command], check=True)
    assert (
        wheel_cache.resolve_commit(str(tmp_path), "25.09")
        == subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    )
    with pytest.raises(LockError, match="full 40-digit commit"):
        wheel_cache.resolve_commit(str(tmp_path), "3fe10b5")
