"""Each test goes on from where the one before it left the hosts."""

import json
import os
import re
import shutil
import signal
import subprocess
import time

from lab import INVENTORY, PREFIX, ROOT, SHARED, WORK, connect, gpufleet, inside, run

SITE = f"{PREFIX}/envs/pytorch/lib/python3.12/site-packages"
LIBRARIES = [
    "deepspeed/ops/adam/fused_adam_op*.so",
    *(f"torch_scatter/_{name}_cuda.so" for name in ("scatter", "segment_coo", "segment_csr")),
    "gated/_C*.so",
    "cmake_fill/libfill.so",
]
GATED = str(SHARED / "gated")


def only_gated(**options):
    """The arguments of a run that gives `builder` the local folder alone."""
    entry = {"name": "pytorch", "pins": {"torch": "2.6.0"}, "extensions": [{"path": GATED, **options}]}
    return ["-l", "builder", "-e", json.dumps({"gpufleet_stacks": [entry]})]


def live(name):
    return connect(name).check_output(f"readlink {PREFIX}/envs/pytorch")


def logs(name):
    return connect(name).check_output(f"ls {PREFIX}/logs")


def test_the_plan_says_what_is_compiled_and_how_long_that_takes():
    planned = gpufleet("plan", "-l", "builder")["builder"]["stacks"]["pytorch"]["extensions"]
    assert [(row["name"], row["way"], row["cpu_minutes"]) for row in planned] == [
        ("deepspeed", "compile", 2),
        ("torch-scatter", "compile", 10),
        ("gated", "compile", None),
        ("cmake-fill", "compile", None),
    ]


def test_a_build_shows_its_progress_stops_after_ctrl_c_and_resumes():
    variables = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
    command = ["gpufleet", "apply", "-l", "builder", "-i", INVENTORY]
    with subprocess.Popen(command, cwd=ROOT, env=variables, stderr=subprocess.PIPE, text=True) as first:
        assert any(re.fullmatch(r"builder: Compile torch-scatter: [1-9] of 10 files\n", line) for line in first.stderr)
        first.send_signal(signal.SIGINT)
        first.communicate()
    builder, log = connect("builder"), f"{PREFIX}/logs/torch-scatter-build.log"
    builder.check_output("pkill -STOP -f '[s]etup.py bdist_wheel'")  # or a fast machine would finish in the meantime
    while builder.run("pgrep -f '[b]uild_wheel.py'").succeeded:
        time.sleep(5)
    assert (first.returncode, "nobody waits for this build" in builder.file(log).content_string) == (130, True)
    finished = int(builder.check_output(f"ls {PREFIX}/cache/wheels/torch-scatter-*/build/objects | wc -l"))
    assert gpufleet("apply", "-l", "builder")["builder"]["status"] == "ok"
    assert 0 < finished == builder.file(log).content_string.count("is compiled already") < 10


def test_each_library_holds_just_the_planned_architecture():
    for library in LIBRARIES:
        listing = inside(connect("builder"), "pytorch", f"cuobjdump -lelf -lptx {SITE}/{library}")
        assert set(re.findall(r"sm_\d+", listing)) == {"sm_61"}, library


def test_verification_reads_and_imports_each_and_names_what_needs_a_gpu():
    (report,) = gpufleet("verify", "-l", "builder")["builder"]["verification"]
    details = {check["name"]: check["detail"] for check in report["checks"]}
    assert details["extension torch-scatter"] == "sm_61 in 3 libraries; torch_scatter imports"
    for name in ("gated", "cmake-fill"):
        assert details[f"extension {name}"] == f"sm_61 in 1 library; {name.replace('-', '_')} imports"
    assert details["extension deepspeed"] == "sm_61 in 1 library"  # beside this torch's Triton
    needing = {"importing deepspeed, which needs a GPU", "the kernels of torch-scatter, which need a GPU"}
    assert needing <= set(report["not_checked"])


def test_torch_scatter_computes_on_the_cpu():
    program = "import torch as t, torch_scatter as s; print(s.scatter_max(t.arange(4), t.tensor([0, 0, 1, 1]))[0])"
    assert inside(connect("builder"), "pytorch", f"python -c '{program}'") == "tensor([1, 3])"


def test_a_second_host_compiles_nothing_and_a_second_run_changes_nothing():
    assert gpufleet("apply", "-l", "second")["second"]["status"] == "ok"
    assert "-build.log" not in logs("second")
    sums = f"cd {SITE}; sha256sum {' '.join(LIBRARIES)}"
    assert connect("second").check_output(sums) == connect("builder").check_output(sums)
    assert not any(host["changed"] for host in gpufleet("apply", "-l", "builder:second").values())


def test_the_extensions_survive_a_rebuild():
    connect("second").check_output(f"rm {SITE}/tabulate/__init__.py")
    assert gpufleet("apply", "-l", "second")["second"]["status"] == "ok"
    assert (live("second"), "-build.log" in logs("second")) == ("../generations/pytorch/2", False)
    assert inside(connect("second"), "pytorch", "python -c 'import torch, gated._C as c; print(c.answer())'") == "42"


def test_a_wheel_that_its_makers_publish_is_locked_and_taken():
    name = "torch_scatter-2.1.2+pt26cu124-cp312-cp312-linux_x86_64.whl"
    (folder := SHARED / "published/data.pyg.org/whl/torch-2.6.0+cu124").mkdir(parents=True)
    shutil.copy(next(WORK.glob("wheels/torch-scatter-*/*.whl")), folder / name)
    assert gpufleet("plan", "-l", "third")["third"]["stacks"]["pytorch"]["extensions"][0]["way"] == "prebuilt"
    assert gpufleet("apply", "-l", "third")["third"]["status"] == "ok"
    assert ("-build.log" in logs("third"), "cuda" in connect("third").check_output(f"ls {PREFIX}/toolkits")) == (
        False,
        False,
    )
    (lock,) = WORK.glob("other-locks/locks/torch-scatter-wheel-*.json")
    assert json.loads(lock.read_text())["wheels"][0]["file"] == name


def test_a_build_that_came_out_cpu_only_is_refused_and_the_live_generation_stays():
    error = gpufleet("apply", *only_gated(variables={"WITHOUT_CUDA": "1"}), check=False)["builder"]["error"]
    assert ("the build came out CPU-only" in error, live("builder")) == (True, "../generations/pytorch/1")


def test_a_failure_shows_the_compilers_error_and_an_edit_is_noticed():
    kernel = SHARED / "gated/fill.cu"
    text = kernel.read_text()
    kernel.write_text(text.replace("threadIdx", "thread_idx"))
    error = gpufleet("apply", *only_gated(), check=False)["builder"]["error"]
    assert 'error: identifier "thread_idx" is undefined' in error
    assert f"{PREFIX}/logs/gated-build.log" in error
    assert gpufleet("cache", "-l", "builder")["builder"]["cache"]["left_alone"] == []
    kernel.write_text(text)
    assert gpufleet("apply", *only_gated())["builder"]["status"] == "ok"
    before = live("builder")
    kernel.write_text(text.replace("= 1", "= 2"))
    assert gpufleet("apply", *only_gated())["builder"]["changed"]
    assert live("builder") != before


def test_an_exported_dockerfile_compiles_a_local_extension(tmp_path):
    for name in ("second", "third"):  # for the room
        connect(name).check_output(f"rm -rf {PREFIX}")
    base, image = "gpufleet-test-extension-base", "gpufleet-test-extension"
    shutil.copy(os.environ.get("SSL_CERT_FILE") or "/etc/ssl/certs/ca-certificates.crt", tmp_path / "ours.crt")
    steps = ["FROM gpufleet-test-host", "COPY ours.crt /usr/local/share/ca-certificates/", "RUN update-ca-certificates"]
    (tmp_path / "Dockerfile").write_text("\n".join(steps))
    run("docker", "build", "--tag", base, tmp_path)
    run("gpufleet", "export", "-i", INVENTORY, *only_gated(), "--base", base, "-o", SHARED / "image/Dockerfile")
    try:
        run("docker", "build", "--network=host", "--tag", image, SHARED / "image")
        site = "/opt/gpufleet/envs/pytorch/lib/python3.12/site-packages"
        script = f"/opt/gpufleet/toolkits/cuda-12.4/cuda/bin/cuobjdump -lelf {site}/gated/_C*.so"
        script += f"; cat {site}/../../../etc/gpufleet/wheels/gated.json"
        output = run("docker", "run", "--rm", "--network=none", image, "sh", "-ec", script).stdout
    finally:
        run("docker", "rmi", "--force", image, base)
    assert set(re.findall(r"sm_\d+", output)) == {"sm_61"}
    assert json.loads(output.splitlines()[-1])["distribution"] == "gated-1"
