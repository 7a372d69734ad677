"""`converge` and `idempotence` have provisioned every host, and found nothing to change on a second run."""

import json

import pytest
from lab import INVENTORY, PREFIX, WORK, as_root, connect, gpufleet, play, run

AWKWARD = "it's a pass!word\\\\ with \\' and\ntwo lines\n"
READY = {"roles": ["gpufleet.stack.host_python"]}
# Triton builds a C extension with $CC. torch.compile builds C++ with OpenMP with $CXX.
BUILD_AND_LOAD = """
import ctypes, os, pathlib, subprocess, sysconfig
pathlib.Path("launcher.c").write_text("#include <Python.h>\\nint answer(void) { return 42; }")
pathlib.Path("kernel.cpp").write_text('''#include <string>
extern "C" int threads() {
    std::string marks;
    #pragma omp parallel num_threads(3)
    #pragma omp critical
    marks += "x";
    return marks.size();
}''')
flags = ["-shared", "-fPIC", "-I" + sysconfig.get_path("include")]
subprocess.run([os.environ["CC"], *flags, "launcher.c", "-o", "launcher.so"], check=True)
subprocess.run([os.environ["CXX"], *flags, "-std=c++17", "-fopenmp", "kernel.cpp", "-o", "kernel.so"], check=True)
print(ctypes.CDLL("./launcher.so").answer(), ctypes.CDLL("./kernel.so").threads())
"""


def test_every_host_is_verified_as_what_it_is():
    hosts = gpufleet("status")
    assert [name for name, host in hosts.items() if host["status"] != "ok" or host["drift"]] == []
    systems = {name: (hosts[name]["os"], hosts[name]["glibc"]) for name in ("centos7", "debian11", "debian13")}
    assert systems == {
        "centos7": ("centos7", "2.17"),
        "debian11": ("debian11", "2.31"),
        "debian13": ("debian13", "2.41"),
    }


@pytest.mark.parametrize("name", ["centos7", "debian11", "debian13"])
def test_an_environment_on_a_bare_host_can_build_and_load_code(name):
    host = connect(name)
    assert [program for program in ("cc", "gcc", "g++") if host.run(f"command -v {program}").rc == 0] == []
    assert host.check_output(f'cd "$(mktemp -d)" && {PREFIX}/envs/pytorch/bin/python -c %s', BUILD_AND_LOAD) == "42 3"


@pytest.mark.parametrize(("name", "become"), [("tcsh", False), ("tcsh", True), ("fish", False)])
def test_a_value_reaches_a_module_unchanged(name, become):
    task = {"ansible.builtin.shell": 'printf "%s." "$VALUE" >/tmp/value-$(id -un)', "environment": {"VALUE": AWKWARD}}
    play(name, become=become, tasks=[task], **READY)
    assert as_root(name, f"cat /tmp/value-{'root' if become else 'lab'}") == f"{AWKWARD}."


def test_a_login_shell_is_handled_where_the_interpreter_is_set():
    task = {"ansible.builtin.ping": {}, "environment": {"VALUE": AWKWARD}}
    variables = {"ansible_python_interpreter": f"{PREFIX}/python/bin/python"}
    assert "failed=0" in play("tcsh", variables=variables, tasks=[task], **READY).stdout


@pytest.mark.parametrize(("name", "script"), [("tcsh", "activate.csh"), ("fish", "activate.fish")])
def test_the_login_shell_can_activate(name, script):
    command = f"source {PREFIX}/envs/pytorch/bin/{script}; python -c 'import torch; print(torch.__version__)'"
    assert run("ssh", "-F", WORK / "ssh_config", name, command).stdout == "2.6.0\n"


def test_a_start_up_file_that_prints_spoils_no_path_even_without_pipelining():
    assert gpufleet("verify", "-l", "chatty", "-e", "ansible_pipelining=false")["chatty"]["status"] == "ok"
    assert as_root("chatty", "ls /home/lab") == ""


def test_a_prefix_in_a_read_only_home_is_named_with_the_way_out():
    host = gpufleet("apply", "-l", "cramped", "-e", "gpufleet_prefix=~/gpufleet", check=False)["cramped"]
    assert host["status"] == "failed"
    assert ("/home/lab" in host["error"], "gpufleet_prefix" in host["error"]) == (True, True)


def test_the_doctor_runs_with_a_tiny_tmp_and_a_read_only_home():
    result = run("gpufleet", "doctor", "--json", "-i", INVENTORY, "-l", "cramped", check=False)
    assert [host["status"] for host in json.loads(result.stdout)["hosts"]] == ["ok"]


def test_a_python_that_was_brought_is_brought_again_when_its_files_are_empty():
    as_root("tcsh", f"truncate --size 0 {PREFIX}/python/bin/python3.12")
    assert gpufleet("apply", "-l", "tcsh")["tcsh"]["status"] == "ok"
    assert (
        as_root("tcsh", f"{PREFIX}/python/bin/python -c 'print(6 * 7)'; ls -A {PREFIX} | grep -c begun || true")
        == "42\n0\n"
    )


def test_the_python_of_another_processor_in_a_shared_prefix_is_left_alone():
    folder = "/home/lab/shared/python"
    as_root("chatty", f"install -d -o lab {folder}/.. {folder}; echo aarch64 >{folder}/gpufleet-ready")
    host = gpufleet("apply", "-l", "chatty", "-e", "gpufleet_prefix=~/shared", check=False)["chatty"]
    assert "in use by aarch64 hosts" in host["error"]
    assert as_root("chatty", f"ls {folder}; rm -r /home/lab/shared") == "gpufleet-ready\n"


def test_an_admins_nccl_conf_keeps_its_lines_and_its_mode():
    as_root("tcsh", "echo NCCL_DEBUG=INFO >/etc/nccl.conf; chmod 664 /etc/nccl.conf")
    variables = {"nccl_tuning_system": True, "nccl_tuning_settings": {"NCCL_ALGO": "Ring"}}
    play("tcsh", variables=variables, roles=["gpufleet.stack.nccl_tuning"])
    lines = as_root("tcsh", "stat -c %a /etc/nccl.conf; cat /etc/nccl.conf").splitlines()
    assert (lines[:2], "NCCL_ALGO=Ring" in lines) == (["664", "NCCL_DEBUG=INFO"], True)
