"""Hosts without a usable Python, and environments that others use."""

import json
from shlex import quote

from lab import INVENTORY, PREFIX, WORK, as_root, connect, gpufleet, inside, run

SHARED_PREFIX = "/home/shared/gpufleet"
NOTE = 'a "b" $(c) {{ d }} 显卡'
SHOW = """python -c 'import os, kornia, torch; print(torch.__version__, os.environ["NOTE"])'"""
KERNEL = """
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="gpufleet-vision")
client.execute_interactive("import os, sys; print(sys.prefix, os.environ['CONDA_PREFIX'] == sys.prefix)")
manager.shutdown_kernel()
"""


def as_user(user, script):
    return as_root("bare", f"su {user} -s /bin/bash -c {quote(script)} 2>&1 || true").strip()


def test_the_host_still_has_no_python_of_its_own():
    assert as_root("bare", "command -v python3 python || echo none").strip() == "none"
    assert connect("bare").check_output(f"{SHARED_PREFIX}/python/bin/python -V").startswith("Python 3.12")


def test_root_runs_no_python_that_another_user_could_alter():
    def plan(prefix):
        root = {"ansible_user": "root", "ansible_ssh_common_args": f"-F {WORK}/ssh_config -S none"}
        return gpufleet("plan", "-l", "bare", "-e", json.dumps(root | {"gpufleet_prefix": prefix}), check=False)["bare"]

    assert f"root would rely on {SHARED_PREFIX}/python/bin, and " in plan(SHARED_PREFIX)["error"]
    assert plan("/opt/gpufleet")["status"] == "ok"
    as_root("bare", f"mkdir -p /etc/gpufleet; echo {SHARED_PREFIX} >/etc/gpufleet/trusted-folders")
    assert plan(SHARED_PREFIX)["status"] == "ok"


def test_a_plan_leaves_an_old_host_alone_and_apply_converges_it():
    old = connect("old")
    assert gpufleet("plan", "-l", "old")["old"]["stacks"]["pytorch"]["pins"]["torch"] == "1.5.1"
    assert not old.file(PREFIX).exists
    assert gpufleet("apply", "-l", "old")["old"]["verification"][0]["status"] == "not verified on a GPU"
    assert old.file(f"{PREFIX}/python/bin/python").exists
    assert old.file("/usr/bin/python3").content_string == "#!/bin/sh\nexit 1\n"


def test_the_group_can_use_an_environment_and_cannot_change_it():
    enter = f". {SHARED_PREFIX}/envs/vision/bin/activate"
    assert as_user("colleague", f"cd; {enter} && {SHOW}") == f"1.12.1+cu102 {NOTE}"
    assert "Permission denied" in as_user("colleague", f"touch {SHARED_PREFIX}/envs/vision/bin/python")
    assert "Permission denied" in as_user("stranger", enter)


def test_lmod_loads_and_unloads_it():
    load = ". /usr/share/lmod/lmod/init/bash; module use /home/shared/modulefiles; module load gpufleet/vision"
    output = as_user("colleague", f"cd; {load}; {SHOW}; module unload gpufleet/vision; echo ${{NOTE-unset}}")
    assert output.splitlines() == [f"1.12.1+cu102 {NOTE}", "unset"]


def test_jupyter_starts_its_kernel():
    output = inside(connect("bare"), "vision", f"python -c {quote(KERNEL)}", SHARED_PREFIX)
    assert output == f"{SHARED_PREFIX}/generations/vision/1 True"


def test_run_passes_text_and_the_status():
    program = "import json, sys; print(json.dumps(sys.argv[1:])); sys.exit(7)"
    result = run(
        "gpufleet",
        "run",
        "vision",
        "-i",
        INVENTORY,
        "-l",
        "bare",
        "--json",
        "--",
        "python",
        "-c",
        program,
        NOTE,
        check=False,
    )
    (host,) = json.loads(result.stdout)["hosts"]
    assert (result.returncode, host["rc"], json.loads(host["output"])) == (1, 7, [NOTE])
