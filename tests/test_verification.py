import struct
import sys
from dataclasses import replace

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.binaries import fatbin
from ansible_collections.gpufleet.stack.plugins.module_utils.checks.verification import Hardware, Verifier
from ansible_collections.gpufleet.stack.plugins.module_utils.envs.convergence import Spec
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.activation import write_activation
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.store import (
    Store,
    read_state,
    site_packages,
    write_state,
)
from support import files, host, plan

LIBRARY = "torch/lib/libtorch_cuda.so"
GPU = Hardware(["6.1"], None, False, "driver 535")
NO_GPU = Hardware([], "the host has no GPU", False, "none")
PASS = 'print(\'gpufleet-check {"name": "training", "ok": true, "detail": ""}\')'


def library(*units, kind=2):
    """An ELF file with one fat binary for each tuple of architectures."""
    section = b""
    for unit in units:
        entries = b"".join(struct.pack("<HHIQ12xI32x", kind, 1, 64, 8, sm) + b"\x50\xed\x55\xba1234" for sm in unit)
        section += struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries + bytes(8)
    names = b"\0.nv_fatbin\0"
    header = b"\x7fELF\x02".ljust(0x28, b"\0") + struct.pack("<Q10xHHH", 64 + len(names) + len(section), 64, 2, 0)
    sections = ((0, 64, len(names)), (1, 64 + len(names), len(section)))
    return header + names + section + b"".join(struct.pack("<I20xQQ24x", *row) for row in sections)


@pytest.mark.parametrize(
    ("content", "capability", "ok", "detail"),
    [
        (library((50, 60, 90)), "6.1", True, "holds sm_50 sm_60 sm_90"),
        (library((61, 70)), "6.0", False, "none of which runs on 6.0"),
        (library((90, 100)), "12.0", False, "none of which runs on 12.0"),
        (library(*[(75,)] * 9, (75, 89)), "8.9", False, "holds sm_75,"),
        (library((60,), kind=1), "6.1", False, "no GPU code"),
        (library((60,))[:100], "6.1", False, "cut short"),
        (b"", "6.1", False, "not a 64-bit ELF"),
    ],
    ids=["lower minor", "higher minor", "other major", "stray kernel", "PTX alone", "truncated", "empty"],
)
def test_binaries(tmp_path, content, capability, ok, detail):
    check = fatbin.binaries(files(tmp_path, {LIBRARY: content}), fatbin.TORCH_BINARIES, [capability])
    assert (check["ok"], detail in check["detail"]) == (ok, True)


@pytest.fixture
def store(tmp_path):
    """A P40's environment whose Python is this one."""
    store = Store(str(tmp_path))
    with store.exclusive("pytorch"), store.new_generation("pytorch") as path:
        write_activation(path, "3.12", {})
        (path / "bin/python").symlink_to(sys.executable)
        files(site_packages(path, "3.12"), {LIBRARY: library((60,))})
        write_state(path, {"plan": Spec("pytorch", plan(host("P40"))["stacks"]["pytorch"], {}, None, {}).plan})
    store.switch("pytorch", path)
    return store


def verify(store, hardware=GPU, program=PASS, require_gpu=False, reuse=False, timeout=60):
    return Verifier(hardware, {"torch_check.py": program}, timeout, require_gpu).environment(store, "pytorch", reuse)


@pytest.mark.parametrize(
    ("options", "status", "reason"),
    [
        ({}, "verified", ""),
        ({"hardware": NO_GPU}, "not verified on a GPU", "no GPU"),
        ({"hardware": NO_GPU, "require_gpu": True}, "failed", "no work can run on a GPU"),
        ({"hardware": Hardware(["6.1"], "version mismatch", True, "")}, "failed", "version mismatch"),
        ({"hardware": replace(GPU, capabilities=["9.0"])}, "failed", "runs on 9.0"),
        ({"program": PASS.replace("true", "false")}, "failed", "training"),
        ({"program": ""}, "failed", "status 0"),
        ({"program": f"{PASS}; import os; os.abort()"}, "failed", "status -6"),
        ({"program": "import time; time.sleep(600)", "timeout": 0.3}, "failed", "no result in 0.3 s"),
    ],
)
def test_only_finished_work_on_a_gpu_is_verified(store, options, status, reason):
    report = verify(store, **options)
    assert (report["status"], reason in (report["reason"] or "")) == (status, True)


def test_a_pass_is_reused_until_something_changes_and_a_failure_never(store):
    runs = [{}, {}, {"hardware": replace(GPU, identity="driver 550")}, {"program": ""}, {"program": ""}]
    assert [verify(store, reuse=True, **options)["reused"] for options in runs] == [False, True, False, False, False]


@pytest.mark.parametrize(("script", "status"), [("print('fine')", "verified"), ("assert 0, 'no'", "failed")])
def test_a_check_of_ones_own_may_be_a_plain_script(store, script, status):
    path = files(store.live("pytorch"), {"etc/gpufleet/checks/mine.py": script})
    write_state(path, {"plan": {**read_state(path)["plan"], "check": "mine.py"}})
    report = verify(store)
    assert (report["status"], report["checks"][-1]["name"]) == (status, "mine.py")


def test_a_failed_check_does_not_show_a_secret(store):
    path = store.live("pytorch")
    write_state(path, {"plan": {**read_state(path)["plan"], "environment": {"HF_TOKEN": "s3cret-value"}}})
    report = verify(store, program="raise SystemExit('refused: s3cret-value')")
    log = (store.root / "logs/pytorch-verify.log").read_text()
    assert ("refused: ****" in log, "s3cret" in f"{report}{log}") == (True, False)
