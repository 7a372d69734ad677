"""torchvision, torchaudio and triton match the planned torch, whoever asks for them."""

import json
from pathlib import Path

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import LockError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.delivery.artifacts import Artifacts
from ansible_collections.gpufleet.stack.plugins.plugin_utils.delivery.cache import Cache
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.mirrors import Network
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import parse_stacks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.planner import plan_host
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.store import LockStore
from support import CATALOGUE, files, host, plan
from test_locking import install
from torch_index import MACHINE, PYTHON, request_for, rows, sha256, sources_in

P40, A100, H100 = host("P40", driver="535"), host("A100", driver="550"), host("H100", driver="595")
GB200 = host("GB200", driver="580", machine="aarch64")
X86, ARM = "py3-none-manylinux_2_28_x86_64", "py3-none-manylinux_2_28_aarch64"


@pytest.fixture
def sources(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_NO_CACHE", "1")
    with sources_in(tmp_path) as sources:
        sources.on_pypi("timm", "1.0", "torch", "torchvision")
        sources.on_pypi("speechbrain", "1.0", "torch", "torchaudio")
        for torch, audio in (("2.6.0", "2.6.0"), ("2.8.0", "2.8.0"), ("2.10.0", "2.10.0")):
            sources.on_pypi("torch", torch)
            sources.on_pypi("torchaudio", audio, f"torch=={torch}")
        sources.on_pypi("torchaudio", "2.11.0")
        sources.on_index("cu118", "torch", "2.6.0+cu118")
        sources.on_index("cu118", "torchvision", "0.21.0+cu118", "torch==2.6.0+cu118")
        sources.on_index("cu118", "torchaudio", "2.6.0+cu118", "torch==2.6.0")
        yield sources


def download(sources, lock):
    """Fetch the lock's files as the controller does for its hosts."""
    needs = Artifacts(Network({"pypi": [sources.pypi], "pytorch": [sources.pytorch]}), lambda _, answer: answer())
    return Cache(sources.folder / "cache").obtain_all(needs.of_lock(lock))


@pytest.mark.parametrize(
    "packages",
    [["timm", "speechbrain"], ["timm", "torchaudio>=2"], ["timm", "speechbrain", 'torchvision; os_name == "nt"']],
)
@pytest.mark.parametrize("pypi_has_it", [True, False])
def test_a_companion_comes_from_torchs_index_whoever_needs_it(sources, packages, pypi_has_it):
    if pypi_has_it:
        sources.on_pypi("torchvision", "0.21.0", "torch==2.6.0")
    lock = sources.lock(request_for(P40, packages, torch="2.6.0"))
    assert rows(lock)["torchvision"] == ("0.21.0+cu118", "pytorch")
    assert rows(lock)["torchaudio"] == ("2.6.0+cu118", "pytorch")
    assert len(download(sources, lock)) == len(lock["wheels"])


@pytest.mark.skipif(MACHINE != "x86_64", reason="the lock is for x86_64")
def test_a_host_installs_the_companion_that_a_package_brought(sources, tmp_path):
    sources.on_pypi("torchvision", "0.21.0", "torch==2.6.0")
    lock = sources.lock(request_for(P40, ["timm"], torch="2.6.0"))
    path = install(tmp_path, lock, {"pypi": sources.pypi, "pytorch": sources.pytorch})
    assert next(path.rglob("torchvision_variant.txt")).read_text() == "cu118"


@pytest.mark.parametrize("packages", [[], ["timm"]])
def test_no_companion_is_added_that_nothing_needs(sources, packages):
    assert "torchaudio" not in rows(sources.lock(request_for(P40, packages, torch="2.6.0")))


@pytest.mark.parametrize("package", ["speechbrain", "torchaudio>=2"])
def test_with_pypi_alone_torchaudio_is_the_release_for_the_planned_torch(sources, package):
    lock = sources.lock(request_for(A100, [package], sources=["pypi"]))
    assert (rows(lock)["torch"], rows(lock)["torchaudio"]) == (("2.10.0", "pypi"), ("2.10.0", "pypi"))


def test_a_constraints_file_limits_what_another_package_brings(sources, tmp_path):
    for version in ("10.0", "11.0"):
        sources.on_pypi("pillow", version)
    sources.on_pypi("imaging", "1.0", "pillow", "torchvision")
    files(tmp_path, {"r.txt": "imaging\n-c frozen.txt\n", "frozen.txt": "Pillow<11\ntimm<2\ntorchvision==0.21.0+cu124"})
    entry = {"name": "pytorch", "requirements": str(tmp_path / "r.txt")}
    stack = plan(P40, entry, ("pypi", "pytorch"), python=PYTHON, torch="2.6.0")["stacks"]["pytorch"]
    locked = rows(sources.lock(stack["install"]["lock_request"]))
    assert (locked["pillow"][0], locked["torchvision"][0]) == ("10.0", "0.21.0+cu118")
    assert "timm" not in locked


@pytest.mark.parametrize("pins", [{"torch": "2.7.1", "variant": "cu118"}, {"torch": "2.6.0", "variant": "cu126"}])
def test_an_index_that_lacks_the_planned_build_is_named_with_the_way_out(sources, pins):
    with pytest.raises(LockError, match=rf"whl/{pins['variant']} lacks torch {pins['torch']}.*gpufleet_sources"):
        sources.lock(request_for(P40, **pins))


def test_a_package_that_needs_the_companion_of_another_torch_is_refused(sources):
    sources.on_pypi("modern", "1.0", "torchaudio>=2.11")
    with pytest.raises(LockError, match=r"(?s)modern.*torchaudio"):
        sources.lock(request_for(A100, ["modern"], sources=["pypi"]))


@pytest.mark.parametrize("package", ["speechbrain", "torchaudio"])
def test_cu132_takes_from_pypi_the_torchaudio_that_runs_on_any_cuda_13(sources, package):
    sources.on_index("cu132", "torch", "2.13.0+cu132")
    sources.on_index("cu132", "torchaudio", "2.2.0")
    request = request_for(H100, [package], torch="2.13.0", variant="cu132")
    with pytest.raises(LockError, match=r"torchaudio>=2\.11\.1"):  # 2.11.0 refuses CUDA 13.2 when it is imported
        sources.lock(request)
    sources.on_pypi("torchaudio", "2.11.1", "torch>=2.11")
    assert rows(sources.lock(request))["torchaudio"] == ("2.11.1", "pypi")


@pytest.mark.parametrize(("torch", "variant", "triton"), [("2.8.0", "cu129", "3.4.0"), ("2.7.1", "cu128", "3.3.1")])
@pytest.mark.parametrize("as_of", [None, "2025-08-15"])
def test_aarch64_gets_triton_from_torchs_index_though_that_gives_no_hash(sources, torch, variant, triton, as_of):
    sources.on_pypi("triton", triton, tag=X86)
    sources.on_index(variant, "torch", f"{torch}+{variant}", f'triton=={triton}; platform_system == "Linux"', tag=ARM)
    wheel = sources.on_index(variant, "triton", triton, tag=ARM, hashed=False)
    lock = sources.lock(request_for(GB200, torch=torch, as_of=as_of))
    assert rows(lock)["triton"] == (triton, "pytorch")
    assert sha256(wheel) in map(sha256, download(sources, lock))


def test_x86_64_keeps_pypis_triton(sources):
    sources.on_pypi("triton", "3.4.0", tag=X86)
    sources.on_index("cu129", "torch", "2.8.0+cu129", "triton==3.4.0", tag=X86)
    sources.on_index("cu129", "triton", "3.4.0", tag=X86)
    assert rows(sources.lock(request_for(H100, torch="2.8.0", variant="cu129")))["triton"] == ("3.4.0", "pypi")


def test_on_aarch64_the_indexs_companion_is_told_from_pypis_file_of_the_same_name(sources):
    sources.on_index("cu128", "torch", "2.9.0+cu128", tag=ARM)
    sources.on_pypi("torchvision", "0.24.0", "torch==2.9.0", tag=ARM)
    wheel = sources.on_index("cu128", "torchvision", "0.24.0", "torch==2.9.0", tag=ARM)
    lock = sources.lock(request_for(GB200, ["timm"], torch="2.9.0", variant="cu128"))
    assert next(row["sha256"] for row in lock["wheels"] if row["name"] == "torchvision") == sha256(wheel)


@pytest.mark.parametrize(
    ("described", "torch", "row", "warning"),
    [
        (P40, "2.6.0", ("torchvision", "0.21.0", "pytorch", None), "PyPI's torchvision 0.21.0"),
        (P40, "2.6.0", ("torchvision", "0.21.0+cu118", "pytorch", None), None),
        (H100, "2.10.0", ("torchaudio", "2.11.0", "pypi", 1), "torchaudio 2.11.0, which was not made for torch 2.10"),
        (H100, "2.10.0", ("torchaudio", "2.10.0", "pypi", 1), None),
        (GB200, "2.8.0", ("torchvision", "0.23.0", "pytorch", 1), "PyPI's torchvision 0.23.0"),
        (GB200, "2.8.0", ("torchvision", "0.23.0", "pytorch", None), None),
    ],
)
def test_a_stored_lock_that_cannot_work_is_kept_and_the_plan_names_the_way_out(
    tmp_path, described, torch, row, warning
):
    def planned():
        requests = parse_stacks([{"name": "pytorch", "packages": ["timm"]}], CATALOGUE, {"torch": torch})
        return plan_host(described, requests, ["pypi", "pytorch"], CATALOGUE, LockStore(tmp_path, "node"), lambda: True)

    stack = planned()["stacks"]["pytorch"]
    wheel = dict(zip(("name", "version", "index", "size"), row, strict=True))
    text = json.dumps({"format": 1, "request": stack["install"]["lock_request"], "wheels": [wheel]})
    files(tmp_path, {stack["lock"]["path"]: text})
    warnings = planned()["warnings"]
    assert [warning in line and "`gpufleet lock --upgrade`" in line for line in warnings] == ([True] if warning else [])
    assert Path(stack["lock"]["path"]).read_text() == text


def test_a_locked_file_that_no_index_has_names_the_way_out(sources):
    lock = sources.lock(request_for(P40, ["torchvision"], torch="2.6.0"))
    row = next(row for row in lock["wheels"] if row["name"] == "torchvision")
    row.update(version="0.21.0", file="torchvision-0.21.0-py3-none-any.whl", sha256="ab" * 32)
    with pytest.raises(HostError, match=r"(?s)cannot find torchvision-0\.21\.0.*gpufleet lock --upgrade"):
        download(sources, lock)
