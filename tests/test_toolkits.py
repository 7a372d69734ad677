"""NVIDIA's archives come from a local server with their layout. nvcc is a stand-in; Molecule runs the real one."""

import hashlib
import io
import json
import shutil
import subprocess
import tarfile

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common import archives
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch.delivery import Delivery
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix import toolkits
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.store import Store
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors.nvidia import cuda_toolkit
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors.toolkit_fillers import filler_of
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError, LockError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.resolvers import nvidia_redist
from ansible_collections.gpufleet.stack.plugins.plugin_utils.vendors.nvidia.toolkit_plan import (
    foreign_toolkits,
    plan_cudnn,
    plan_toolkit,
)
from support import CATALOGUE, files, host, program, serve

DEFAULTS = {
    "source": "auto",
    "libraries": True,
    "runfiles": [],
    "nvidia_url": None,
    "archive": None,
    "archive_sha256": None,
}
NVCC = "#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'\n"
P40 = host("P40")


def toolkit(version, described=P40, found=(), **options):
    return plan_toolkit(described, found, {**DEFAULTS, "version": version, **options}, CATALOGUE)


def cudnn(cuda, described=P40, version="auto", **options):
    return plan_cudnn(described, {**DEFAULTS, "cuda": cuda, "version": version, **options}, CATALOGUE)


def archive(path, members):
    """Members are text, or a link's target in a tuple."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:xz") as tar:
        for name, content in members.items():
            info = tarfile.TarInfo(f"top/{name}")
            if isinstance(content, tuple):
                info.type, info.linkname = tarfile.SYMTYPE, content[0]
                tar.addfile(info)
            else:
                info.size, info.mode = len(content), 0o755
                tar.addfile(info, io.BytesIO(content.encode()))
    return path


def install(store, plan, lock, delivery):
    fill = toolkits.require_working_gcc if plan["name"].startswith("gcc") else filler_of(plan["name"])
    toolkits.install(store, plan, lock, delivery, fill)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(toolkits.micromamba, "install", lambda *_: None)
    monkeypatch.setattr(cuda_toolkit, "SYSTEM_LINK", tmp_path / "cuda")
    return Store(str(tmp_path / "prefix"))


@pytest.mark.parametrize(
    ("version", "options", "expected"),
    [
        ("12.4.1", {}, ("conda-forge", 13)),
        ("11.8", {}, ("redist", 11)),
        ("12.4", {"found": [{"path": "/opt/cuda", "version": "12.4"}]}, ("existing", 13)),
        ("12.4", {"found": [{"path": "/opt/cuda", "version": "12.4"}], "source": "redist"}, ("redist", 13)),
        ("10.1", {"runfiles": [{"version": "10.1", "location": "/x.run"}]}, ("runfile", 8)),
        ("11.1", {"source": "packages"}, ("packages", 9)),
    ],
)
def test_the_source_and_the_compiler(version, options, expected):
    plan = toolkit(version, **options)
    assert (plan["source"], plan["gcc"]) == expected


def test_gpufleets_own_toolkit_is_not_taken_for_the_hosts():
    found = [{"path": "/opt/gpufleet/toolkits/cuda-12.8/cuda"}, {"path": "/usr/local/cuda-12.4"}]
    assert foreign_toolkits({"toolkits": found, "disk": {"path": "/opt/gpufleet"}}) == found[1:]


def test_a_toolkit_that_cannot_be_had_or_cannot_serve_says_so():
    with pytest.raises(InputError, match="use packages or a runfile"):
        toolkit("10.2")
    assert [bool(toolkit(version)["warnings"]) for version in ("12.9", "13.0")] == [False, True]


@pytest.mark.parametrize(
    ("cuda", "described", "version"),
    [
        ("12.4", P40, "9.10.2"),
        ("11.8", host("K80"), "8.9.7"),
        ("12.1", host("T4", os="centos7"), "8.9.7"),
        ("13.0", host("H100"), "9.20.0"),
    ],
)
def test_the_cudnn_that_fits(cuda, described, version):
    assert cudnn(cuda, described)["version"] == version


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("12.4", P40, "9.12.0"), "needs compute capability 7.5.*use cuDNN 9.10.2"),
        (("12.8", host("5090"), "8.9.7"), "needs cuDNN 9.7 or later"),
        (("10.2", P40), "name that in cudnn_archive"),
    ],
)
def test_a_cudnn_that_does_not_fit(arguments, cause):
    with pytest.raises(InputError, match=cause):
        cudnn(*arguments)


def test_package_names():
    assert toolkit("12.4", source="packages")["packages"] == ["cuda-toolkit-12-4"]
    assert cudnn("12.4", source="packages")["packages"][1] == "libcudnn9-dev-cuda-12=9.10.2.*"
    assert (
        cudnn("12.4", host("P40", os="rocky9"), source="packages")["packages"][1] == "libcudnn9-devel-cuda-12-9.10.2.*"
    )


def test_only_the_needed_archives_are_fetched_checked_and_merged(store, tmp_path):
    parts = {
        "cuda_nvcc": {"bin/nvcc": NVCC},
        "cuda_cudart": {"lib/libcudart.so": "x"},
        "nvidia_driver": {"bin/smi": ""},
    }
    manifest, folder = {"release_date": "2022-10-03"}, tmp_path / "web/cuda/redist"
    for name, members in parts.items():
        path = archive(folder / f"{name}/linux-x86_64/{name}-linux-x86_64-11.8.89-archive.tar.xz", members)
        entry = {
            "relative_path": str(path.relative_to(folder)),
            "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
        }
        manifest[name] = {"linux-x86_64": {**entry, "size": "1"}}
    files(folder, {"redistrib_11.8.0.json": json.dumps(manifest)})
    plan = toolkit("11.8")
    with serve(tmp_path / "web") as url:
        lock = {"conda": None, "redist": nvidia_redist.resolve(plan["lock_request"]["redist"], url)}
        install(store, plan, lock, Delivery({"nvidia": [url]}))
        with pytest.raises(LockError, match="no cuda_nvcc or cuda_cudart for linux-sbsa"):
            nvidia_redist.resolve(plan["lock_request"]["redist"] | {"platform": "linux-sbsa"}, url)
    home = store.root / "toolkits/cuda-11.8/cuda"
    assert ((home / "lib64/libcudart.so").exists(), (home / "bin/smi").exists()) == (True, False)
    assert toolkits.is_current(home.parent, plan, lock)


@pytest.mark.parametrize(("version", "works"), [("11.8", True), ("11.7", False)])
def test_a_runfile_installs_no_driver_and_moves_no_link(store, tmp_path, version, works):
    script = f"""[ "$1 $2 $3" = "--silent --toolkit --override" ] || exit 1
        home=${{5#--installpath=}}; mkdir -p $home/bin; cp {tmp_path}/nvcc $home/bin; ln -sfn $home {tmp_path}/cuda"""
    program(tmp_path, "cuda.run", script)
    program(tmp_path, "nvcc", NVCC)
    (tmp_path / "cuda").symlink_to(tmp_path / "older")
    (tmp_path / "older").mkdir()
    plan = toolkit(version, runfiles=[{"version": version, "location": str(tmp_path / "cuda.run")}])
    if works:
        install(store, plan, {"conda": None}, Delivery())
    else:
        with pytest.raises(HostError, match=r"this is not CUDA 11\.7"):
            install(store, plan, {"conda": None}, Delivery())
    assert (store.root / f"toolkits/cuda-{version}").exists() == works
    assert (tmp_path / "cuda").resolve().name == "older"


def test_a_local_cudnn_archive_is_checked(store, tmp_path):
    header = "#define CUDNN_MAJOR 8\n#define CUDNN_MINOR 9\n#define CUDNN_PATCHLEVEL 7\n"
    path = archive(tmp_path / "cudnn-linux-x86_64-8.9.7.29_cuda11-archive.tar.xz", {"include/cudnn_version.h": header})
    install(store, cudnn("11.8", archive=str(path)), {}, Delivery())
    assert "LD_LIBRARY_PATH" not in (store.root / "toolkits/cudnn-8.9.7-cuda11/activate").read_text()
    for options, cause in (
        ({"version": "8.9.6"}, r"holds cuDNN 8\.9\.7"),
        ({"archive_sha256": "0" * 64}, "SHA-256 of"),
        ({"archive": f"file://{path}"}, "only with its SHA-256"),
    ):
        with pytest.raises(HostError, match=cause):
            install(store, cudnn("11.8", **{"archive": str(path), **options}), {}, Delivery())


@pytest.mark.parametrize("members", [{"../escaped": "x"}, {"link": ("..",), "link/escaped": "x"}, {"link": ("/etc",)}])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, members):
    with pytest.raises(HostError, match="outside its folder"):
        archives.unpack(archive(tmp_path / "a.tar.xz", members), tmp_path / "target")
    assert not (tmp_path / "escaped").exists()


HEADER = "#define CUDNN_MAJOR 8\n#define CUDNN_MINOR 9\n#define CUDNN_PATCHLEVEL 7\n"


@pytest.fixture(params=["cuda", "cudnn"])
def planned(request, store, tmp_path):
    """Install a toolkit. Return its plan, and a file that it cannot do without."""
    if request.param == "cuda":
        program(tmp_path, "nvcc", NVCC)
        program(tmp_path, "cuda.run", f"home=${{5#--installpath=}}; mkdir -p $home/bin; cp {tmp_path}/nvcc $home/bin")
        plan = toolkit("11.8", runfiles=[{"version": "11.8", "location": str(tmp_path / "cuda.run")}])
        needed = "cuda/bin/nvcc"
    else:
        needed = "include/cudnn_version.h"
        path = archive(tmp_path / "cudnn-linux-x86_64-8.9.7.29_cuda11-archive.tar.xz", {needed: HEADER})
        plan = cudnn("11.8", archive=str(path))
    install(store, plan, {}, Delivery())
    return plan, needed


def as_installed_by_0_4_0(folder):
    shutil.rmtree(folder / "etc", ignore_errors=True)
    record = json.loads((folder / "gpufleet.json").read_text())
    kept = {key: record[key] for key in ("format", "source", "version", "fingerprint")}
    (folder / "gpufleet.json").write_text(json.dumps(kept))


@pytest.mark.parametrize("prepare", [lambda _: None, as_installed_by_0_4_0], ids=["new", "0.4.0"])
@pytest.mark.parametrize("damage", ["mv", "cp -a", "a lost file", "an empty file", "a lost record"])
def test_a_sound_toolkit_stays_and_a_moved_or_purged_one_is_installed_again(store, planned, prepare, damage):
    plan, needed = planned
    folder = toolkits.folder_of(store, plan["name"])
    prepare(folder)
    assert toolkits.is_current(folder, plan, {})
    if damage in ("mv", "cp -a"):
        subprocess.run([*damage.split(), store.root, store.root.with_name("bigdisk")], check=True)
        store = Store(str(store.root.with_name("bigdisk")))
        folder = toolkits.folder_of(store, plan["name"])
    elif damage == "an empty file":
        (folder / needed).write_text("")
    else:
        (folder / (needed if damage == "a lost file" else "gpufleet.json")).unlink()
    assert not toolkits.is_current(folder, plan, {})
    install(store, plan, {}, Delivery())
    assert toolkits.is_current(folder, plan, {})
    assert str(folder) in (folder / "activate").read_text()


def test_hosts_that_mount_a_prefix_at_two_paths_do_not_replace_each_others_toolkit(store, planned, monkeypatch):
    plan, _ = planned
    store.suffix = "@first"
    install(store, plan, {}, Delivery())
    elsewhere = store.root.rename(store.root.with_name("mounted"))
    monkeypatch.setattr(toolkits, "host_suffix", lambda _: "@second")
    with pytest.raises(HostError, match=r"shared with first.*one path"):
        toolkits.is_current(elsewhere / "toolkits" / plan["name"], plan, {})


@pytest.mark.parametrize("contents", [{"activate": "mine"}, {"tools/conda-meta/history": ""}])
def test_a_users_folder_is_not_taken_for_a_purged_toolkit(store, contents):
    folder = files(toolkits.folder_of(store, "cuda-11.8"), contents)
    with pytest.raises(HostError, match="not made by gpufleet"):
        toolkits.is_current(folder, toolkit("11.8"), {})


@pytest.mark.parametrize("damage", ["moved", "purged"])
def test_a_gcc_that_still_compiles_is_installed_again_when_moved_or_purged(store, monkeypatch, damage):
    def conda_install(_lock, _mirrors, prefix, _cache):
        for name in ("bin/gcc", "bin/g++", "lib/libgomp.so"):
            program(prefix, name, "")

    monkeypatch.setattr(toolkits.micromamba, "install", conda_install)
    monkeypatch.setattr(toolkits.micromamba, "rows_of", lambda _: [])
    plan = {"name": "gcc-13", "version": "13", "source": "conda-forge"}
    install(store, plan, {"conda": {"packages": []}}, Delivery())
    assert toolkits.has_gcc(store, "gcc-13")
    if damage == "moved":
        store = Store(str(store.root.rename(store.root.with_name("bigdisk"))))
    else:
        (store.root / "toolkits/gcc-13/tools/lib/libgomp.so").unlink()
    assert not toolkits.has_gcc(store, "gcc-13")
