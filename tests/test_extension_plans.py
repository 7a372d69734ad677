"""The catalogue's extensions in a plan, and Apex's revision."""

import pytest
from ansible_collections.gpufleet.stack.plugins.plugin_utils.catalogue import loader
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.extensions import apex, recipes
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver import plan_text
from support import host, plan

OFFERED = ["flash-attn", "deepspeed", "mamba-ssm", "causal-conv1d", "torch-scatter", "mmcv", "transformer-engine"]
DEFAULT = ["cpp_ext", "cuda_ext"]


def planned(gpu="A100", driver="570.86.15", **entry):
    return plan(host(gpu, driver=driver), {"name": "pytorch", **entry})


def stack(gpu="A100", driver="570.86.15", **entry):
    (found,) = planned(gpu, driver, **entry)["stacks"].values()
    return found


def requirements(found):
    return found["install"]["lock_request"]["requirements"]


@pytest.mark.parametrize("name", OFFERED)
@pytest.mark.parametrize("stack_name", ["pytorch", "transformers", "verl", "fairseq", "colossalai"])
def test_each_extension_is_an_extra_of_each_stack(stack_name, name):
    found = stack(name=stack_name, extras=[name])
    assert name in [build["name"] for build in recipes.builds(found, None)]
    assert name in [row["name"] for row in found["extensions"]]


def test_every_offered_extension_is_tried_here():
    assert loader.offered() == OFFERED


@pytest.mark.parametrize(
    ("gpu", "name", "reason"),
    [
        ("T4", "flash-attn", "needs compute capability 8.0"),
        ("P40", "mamba-ssm", "needs compute capability >=7.0 (its layers run Triton's kernels), not 6.1"),
        ("P40", "causal-conv1d", "needs compute capability >=7.0"),
        ("V100", "transformer-engine", "needs compute capability >=8.0"),
        ("M40", "deepspeed", "needs compute capability >=6.0"),
        ("none", "torch-scatter", "is compiled for a GPU, and none is used"),
    ],
)
def test_a_card_that_cannot_run_one_is_refused_with_the_reason(gpu, name, reason):
    (conflict,) = planned(gpu, extras=[name])["conflicts"]
    assert (conflict["kind"], reason in conflict["message"]) == ("capability", True), conflict
    assert f"drop the {name} extra" in conflict["way_out"]


@pytest.mark.parametrize(
    ("name", "pins", "version"),
    [
        ("causal-conv1d", {"torch": "2.3.1"}, "1.4.0"),
        ("causal-conv1d", {"torch": "2.4.1"}, "1.6.1"),
        ("transformer-engine", {"cuda": "12.8"}, "2.8.0"),
        ("transformer-engine", {"cuda": "13.0"}, "2.18.0"),
        ("transformer-engine", {"torch": "2.5.1"}, "1.13.0"),
    ],
)
def test_the_version_follows_torch_and_cuda(name, pins, version):
    assert recipes.builds(stack(driver="580.65.06", extras=[name], pins=pins), None)[0]["source"]["version"] == version


def test_torch_steps_back_for_code_that_is_compiled_as_cxx17():
    found = stack("H100", "580.65.06", extras=["flash-attn"])
    assert found["pins"]["torch"].startswith("2.13.")
    assert "C++17" in found["reasons"]["torch"]


def test_deepspeed_gets_its_requirements_and_a_toolkit():
    found = stack(extras=["deepspeed"], pins={"torch": "2.6.0", "cuda": "12.4"})
    assert (found["install"]["toolkit"], "hjson" in requirements(found)) == ("cuda-12.4", True)


@pytest.mark.parametrize("typed", ["flash_attn", "Flash-Attn>=2.5", "flash-attn==2.8.3; sys_platform == 'linux'"])
def test_naming_one_as_a_package_gives_the_plan_of_the_extra(typed):
    assert stack(packages=[typed]) == stack(extras=["flash_attn"])


def test_apex_as_a_package_is_nvidias():
    assert stack(packages=["apex"]) == stack(extras=["apex"])


def test_another_version_under_packages_is_compiled_with_what_the_catalogue_knows():
    found = stack(packages=["deepspeed==0.14.4"], extras=["deepspeed"])
    assert (found["install"]["kernels"], bool(found["install"]["toolkit"])) == ([], True)
    (extension,) = found["install"]["extensions"]
    assert extension == {"name": "deepspeed", "source": {"package": "deepspeed==0.14.4"}}
    source = {"package": "deepspeed", "version": "0.14.4", "sha256": "0" * 64}
    assert recipes.own_build(extension, source, None, found)["variables"]["DS_BUILD_FUSED_ADAM"] == "1"
    assert "compute capability >=8.0" in planned("T4", packages=["flash-attn==2.7.4.post1"])["conflicts"][0]["message"]


def test_a_version_of_transformer_engine_chooses_the_torch_that_it_fits():
    found = stack(driver="580.65.06", packages=["transformer-engine[pytorch]==2.8.0"])
    assert (found["pins"]["torch"], "transformer-engine-cu12==2.8.0" in requirements(found)) == ("2.8.0", True)


def test_a_package_in_source_builds_stays_a_plain_one():
    found = stack(packages=["deepspeed"], source_builds=["deepspeed"])
    assert (found["extras"], "deepspeed" in requirements(found)) == ([], True)


@pytest.mark.parametrize(
    ("name", "pins", "ending"),
    [
        ("flash-attn", {}, "/v2.8.3/flash_attn-2.8.3+cu12torch2.6cxx11abiFALSE-cp311-cp311-linux_x86_64.whl"),
        ("mamba-ssm", {"cuda": "12.6"}, "/mamba_ssm-2.3.1+cu12torch2.6cxx11abiTRUE-cp311-cp311-linux_x86_64.whl"),
        ("torch-scatter", {}, "/torch-2.6.0%2Bcu124/torch_scatter-2.1.2%2Bpt26cu124-cp311-cp311-linux_x86_64.whl"),
        ("mmcv", {"torch": "2.4.1", "cuda": "12.1"}, "/cu121/torch2.4.0/mmcv-2.2.0-cp311-cp311-manylinux1_x86_64.whl"),
    ],
)
def test_the_address_of_a_published_wheel(name, pins, ending):
    found = stack(extras=[name], pins={"torch": "2.6.0", "cuda": "12.4", "python": "3.11", **pins})
    assert recipes.builds(found, None)[0]["published"].endswith(ending)


def test_the_plan_tells_the_time_for_all_its_architectures():
    mixed = plan(host("T4", "A100", driver="570.86.15"), {"name": "pytorch", "extras": ["deepspeed"]})
    assert "compiled for 7.5;8.0, once for like hosts, in about 4 CPU-minutes" in "\n".join(plan_text.lines(mixed))


@pytest.mark.parametrize(
    ("pins", "commit"),
    [
        ({"torch": "1.8.1"}, "3fe10b5"),
        ({"torch": "1.9.0"}, "22.03"),
        ({"torch": "2.6.0"}, "e13873d"),
        ({"torch": "2.8.0"}, "25.09"),
        ({"torch": "2.11.0", "cuda": "12.8"}, "25.09"),
        ({"torch": "2.11.0", "cuda": "13.0"}, "f199212d"),
        ({"torch": "2.14.1", "cuda": "12.6"}, "f199212d"),
    ],
)
def test_apex_follows_torch_and_cuda(pins, commit):
    found = stack(driver="580.65.06", pins=pins)
    assert apex.plan_apex(found, DEFAULT, None, None)["source"]["commit"].startswith(commit)


def test_every_cuda_build_has_an_apex():
    for build in loader.load().builds:
        if build.toolkit:
            assert apex.choose_revision({"pins": {"torch": build.version, "cuda": build.toolkit.version}})


def test_apex_keeps_amp_for_a_transformers_that_imports_it():
    found = stack("RTX 5090", "575.57.08", name="verl", version="0.5.0", extras=["apex"])
    assert (found["pins"]["torch"], found["pins"]["transformers"]) == ("2.8.0", "4.51.3")
    assert apex.plan_apex(found, DEFAULT, None, None)["source"]["commit"].startswith("e13873d")
    assert apex.plan_apex(found, DEFAULT, None, None, "4.53.0")["source"]["commit"] == "25.09"
    with pytest.raises(InputError, match=r"pin torch 2\.8 or older, use Transformers 4\.53"):
        apex.plan_apex(stack(pins={"torch": "2.10.0"}), DEFAULT, None, None, "4.52.4")


@pytest.mark.parametrize(
    ("pins", "commit", "fails"),
    [
        ({"torch": "2.11.0", "cuda": "13.0"}, "25.09", True),
        ({"torch": "1.9.0"}, "3fe10b5597ba14a748ebb271a6ab97c09c5701ac", True),
        ({"torch": "2.8.0"}, "25.09", False),
        ({"torch": "2.8.0"}, "a revision of a later release", False),
    ],
)
def test_a_held_revision_is_given_up_only_if_it_cannot_work(pins, commit, fails):
    found = stack(driver="580.65.06", pins=pins)
    assert apex.is_known_to_fail({"source": {"commit": commit}}, found, None) is fails


def test_what_a_revision_or_a_card_lacks_is_told_before_anything_is_installed():
    with pytest.raises(InputError, match=r"Apex 22\.03 has no focal_loss"):
        apex.plan_apex(stack(pins={"torch": "1.12.1"}), ["focal_loss"], None, None)
    left_out = apex.plan_apex(stack("RTX 3090"), ["fmha"], None, None)["left_out"]
    assert "this host has 8.6" in left_out["fmha"]


def test_apex_fetches_only_the_submodule_that_it_needs_and_names_all_its_modules():
    found = stack(pins={"torch": "2.6.0"})
    default = apex.plan_apex(found, DEFAULT, None, None)
    assert (default["submodules"], len(default["modules"])) == ([], 12)
    assert apex.plan_apex(found, ["fast_multihead_attn"], None, None)["submodules"][0].endswith("/cutlass")


def fairseq(commit, **entry):
    given = {"name": "fairseq", "git": "https://example.org/fairseq.git", "commit": commit, "editable": True}
    return plan(host("V100", driver="450.80.02", os="centos7"), given | entry)


@pytest.mark.parametrize("entry", [{"version": "0.9.0", "pins": {"torch": "1.6.0"}}, {}])
def test_fairseqs_commit_of_august_2020_is_planned_as_what_it_is(entry):
    found = fairseq("2497a9d", extras=["apex"], **entry)["stacks"]["fairseq"]
    assert (found["pins"]["torch"], "xentropy" in found["install"]["apex"]) == ("1.6.0", True)
    assert "--model-parallel-size" not in found["install"]["absent_flags"]
    assert found["install"]["lock_request"]["git"]["submodules"] == ["fairseq/model_parallel/megatron"]


def test_another_commit_that_calls_itself_0_9_0_is_told_the_way_out():
    (conflict,) = fairseq("abcdef0", version="0.9.0", pins={"torch": "1.6.0"})["conflicts"]
    assert "takes `version: 0.10.2`" in conflict["message"]
