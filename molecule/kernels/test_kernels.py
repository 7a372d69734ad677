import difflib
import hashlib
import json
import re
import tarfile

import pytest
from lab import PREFIX, SHARED, WORK, as_root, connect, gpufleet, inside, play

TOOLKITS = f"{PREFIX}/toolkits"
SITE = f"{PREFIX}/envs/pytorch/lib/python3.12/site-packages"
KERNEL = "__global__ void fill(int *out) { *out = 1; } int main() { return 0; }"
CUDNN = '#include <cudnn.h>\n#include <cstdio>\nint main() { printf("%d %zu", CUDNN_VERSION, cudnnGetVersion()); }'


def compiling(name, version, script):
    return connect(name).check_output(f'set -e; cd "$(mktemp -d)"; . {TOOLKITS}/cuda-{version}/activate\n{script}')


@pytest.mark.parametrize("version", ["12.1", "12.4"])
def test_each_toolkit_compiles_a_kernel_for_the_p40(version):
    output = compiling("p40", version, f"echo '{KERNEL}' >k.cu; nvcc -V; nvcc -arch=sm_61 k.cu; cuobjdump -lelf a.out")
    assert f"release {version}," in output
    assert "sm_61" in output
    assert not connect("p40").file("/usr/local/cuda").exists


def test_a_program_compiles_against_the_planned_cudnn():
    build = 'g++ -I"$CUDA_HOME/include" p.cpp -lcudnn -Wl,-rpath,"$CUDNN_HOME/lib"'
    script = f". {TOOLKITS}/cudnn-9.10.2-cuda12/activate; cat >p.cpp <<'E'\n{CUDNN}\nE\n{build}; ./a.out"
    assert compiling("p40", "12.4", f'{script}; echo " ${{LD_LIBRARY_PATH-unset}}"') == "91002 91002 unset"


def test_torch_keeps_its_own_cudnn():
    script = "python -c 'import torch; print(torch.backends.cudnn.version())'"
    assert inside(connect("p40"), "pytorch", f". {TOOLKITS}/cudnn-9.10.2-cuda12/activate; {script}") == "90100"


@pytest.mark.parametrize(("name", "version", "code"), [("p40", "12.4", "sm_61"), ("builder", "13.0", "sm_90")])
def test_apex_is_compiled_through_either_interface_for_the_planned_gpu(name, version, code):
    for module in ("amp_C", "fused_weight_gradient_mlp_cuda"):  # the second names architectures of its own
        assert set(re.findall(r"sm_\d+", compiling(name, version, f"cuobjdump -lelf {SITE}/{module}*.so"))) == {code}
    assert inside(connect(name), "pytorch", "python -c 'import torch, amp_C, apex_C; print(apex_C.answer())'") == "42"


def test_a_second_host_installs_the_wheel_without_a_toolkit():
    assert gpufleet("apply", "-l", "second")["second"]["status"] == "ok"
    assert "cuda" not in connect("second").check_output(f"ls {TOOLKITS}")
    assert len({connect(name).check_output(f"sha256sum {SITE}/amp_C*.so") for name in ("builder", "second")}) == 1


def test_absent_and_then_a_prebuilt_wheel_that_fits():
    role = {"roles": ["gpufleet.stack.apex_build"]}
    prebuilt, warnings = [], ""
    for number, wheel in enumerate(WORK.glob("wheels/apex-*/*.whl")):  # the P40's and the H200's
        copy = SHARED / str(number) / wheel.name
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(wheel.read_bytes())
        prebuilt.append({"location": f"file://{copy}", "sha256": hashlib.sha256(copy.read_bytes()).hexdigest()})
    for order in (prebuilt, prebuilt[::-1]):
        play("second", variables={"apex_build_state": "absent"}, **role)
        assert not connect("second").run(f"ls {SITE}/amp_C*").succeeded
        output = play("second", "-v", variables={"apex_build_prebuilt": order}, **role)
        assert "origin: prebuilt" in output.stdout
        warnings += output.stderr
        assert inside(connect("second"), "pytorch", "python -c 'import torch, amp_C; print(1)'") == "1"
    assert warnings.count("is passed over") == 1


def test_another_build_of_apex_gets_a_generation_of_its_own_and_a_rollback_holds():
    def live():
        return (
            connect("builder").check_output(f"readlink {PREFIX}/envs/pytorch; ls {SITE} | grep -c amp_C || :").split()
        )

    other = ["-l", "builder", "-e", json.dumps({"apex_build_extensions": ["cpp_ext"]})]
    assert gpufleet("apply", *other)["builder"]["status"] == "ok"
    assert live() == ["../generations/pytorch/2", "0"]
    assert gpufleet("rollback", "-l", "builder")["builder"]["generations"]["pytorch"][0]["changes"] == [
        "another build of apex"
    ]
    assert "rolled back from this very build of apex" in gpufleet("apply", *other, check=False)["builder"]["error"]
    assert gpufleet("apply", "-l", "builder")["builder"]["changed"] is False
    assert live() == ["../generations/pytorch/1", "1"]


def test_an_apex_that_compiles_and_cannot_be_imported_is_not_switched_to():
    broken = {"apex_build_commit": "unimportable", "apex_build_extensions": ["cpp_ext"]}
    host = gpufleet("apply", "-l", "builder", "-e", json.dumps(broken), check=False)["builder"]
    assert "the live one stays: extension apex: ModuleNotFoundError: No module named 'torch._six'" in host["error"]
    assert gpufleet("apply", "-l", "builder")["builder"]["status"] == "ok"


def test_a_lock_upgrade_with_nothing_new_shows_nothing():
    hosts = gpufleet("lock", "--upgrade", "--check", "-l", "p40")
    assert [row for row in hosts["p40"]["changes"] if not row["name"].startswith("conda's")] == []


def test_the_builder_compiles_colossalais_fused_optimiser():
    """Its build asks a GPU for the architectures and takes every kernel; the patch narrows both."""
    archive, patch = SHARED / "colossalai-0.5.0.tar.gz", ""
    edits = {
        "setup.py": ("ext.support_aot and", 'ext.name == "fused_optim_cuda" and'),
        "extensions/pybind/optimizer/fused_optimizer_cuda.py": ("extend(get_cuda_cc_flag())", "extend([])"),
    }
    with tarfile.open(archive) as source:
        for name, (old, new) in edits.items():
            text = source.extractfile(f"colossalai-0.5.0/{name}").read().decode()
            sides = (side.splitlines(keepends=True) for side in (text, text.replace(old, new)))
            patch += "".join(difflib.unified_diff(*sides, f"a/{name}", f"b/{name}", n=0))
    options = {
        **{"name": "colossalai", "env": "pytorch", "stack": "{{ gpufleet_plan.stacks.pytorch }}", "patch": patch},
        "source": {"location": str(archive), "sha256": hashlib.sha256(archive.read_bytes()).hexdigest()},
        "variables": {"BUILD_EXT": "1", "FORCE_CUDA": "1"},
        "modules": ["colossalai._C.fused_optim_cuda"],
        "cache_dir": str(WORK / "wheels"),
    }
    play("p40", roles=["gpufleet.stack.gpu_plan"], tasks=[{"gpufleet.stack.cuda_wheel": options}])
    assert compiling("p40", "12.4", f"cuobjdump -lelf {SITE}/colossalai/_C/fused_optim_cuda*.so").count("sm_61") == 5


def test_two_hosts_all_reduce_over_the_chosen_interface():
    script = """python -c 'import os; print(os.environ["NCCL_SOCKET_IFNAME"], os.environ["GLOO_SOCKET_IFNAME"])'"""
    assert inside(connect("builder"), "pytorch", script) == "=eth0 eth0"
    for host in gpufleet("verify", "-l", "hoppers").values():
        (report,) = host["allreduce"]
        assert (report["backend"], report["ranks"], report["status"]) == ("gloo", 2, "not verified on a GPU")
        assert report["bus_gb_s"] > 0


def test_a_pair_that_hangs_is_named():
    address = connect("builder").check_output("hostname -i").split()[0]
    as_root("second", f"ip neighbour replace {address} lladdr 02:00:00:00:00:01 dev eth0")
    try:
        hosts = gpufleet("verify", "-l", "hoppers", "-e", "gpu_verify_allreduce_timeout=15", check=False)
    finally:
        as_root("second", f"ip neighbour delete {address} dev eth0")
    assert hosts["builder"]["allreduce"][0]["bad_pairs"] == [["builder cpu", "second cpu"]]
    assert {host["status"] for host in hosts.values()} == {"failed"}


@pytest.mark.parametrize(
    ("role", "path"),
    [
        ("cuda_toolkit", "toolkits/cuda-12.1"),
        ("cudnn", "toolkits/cudnn-9.10.2-cuda12"),
        ("nccl_tuning", "etc/nccl.conf"),
    ],
)
def test_check_diff_and_absent(role, path):
    name = "builder" if role == "nccl_tuning" else "p40"
    absent = {"roles": [f"gpufleet.stack.{role}"], "variables": {f"{role}_state": "absent"}}
    assert "--- before" in play(name, "--check", "--diff", **absent).stdout
    assert connect(name).file(f"{PREFIX}/{path}").size > 0
    assert ["changed=0" in play(name, **absent).stdout for _ in range(2)] == [False, True]
    assert not connect(name).run(f"test -s {PREFIX}/{path}").succeeded
