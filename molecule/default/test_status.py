"""Drift on the provisioned host."""

import pytest
from lab import INVENTORY, PREFIX, connect, gpufleet, inside, run

pytestmark = pytest.mark.slow


def test_a_package_by_hand_is_drift_until_it_is_removed():
    p40, status = connect("p40"), ("gpufleet", "status", "-i", INVENTORY, "-l", "p40")
    inside(p40, "fairseq", "uv pip install --system --native-tls --quiet --no-deps iniconfig==2.0.0")
    try:
        drifted = run(*status, check=False)
    finally:
        inside(p40, "fairseq", "uv pip uninstall --system --quiet iniconfig")
    assert (drifted.returncode, "p40: fairseq: iniconfig 2.0.0 was installed by hand" in drifted.stdout) == (1, True)
    assert gpufleet("status", "-l", "p40", check=False)["p40"]["drift"] == []


def test_an_unchanged_host_costs_a_handful_of_calls_and_drift_is_still_repaired():
    def apply():
        output = run("ansible-playbook", "site.yml", "-i", INVENTORY, "-l", "p40", "-vvv").stdout
        return "nothing has changed since the last run" in output, output.count("SSH: EXEC") <= 6

    p40, launcher = connect("p40"), f"{PREFIX}/envs/verl/bin/gpufleet-verl"
    p40.check_output(f"echo exit >{launcher}")
    assert (apply(), apply()) == ((False, False), (True, True))
    assert "gpufleet_jobs" in p40.file(launcher).content_string
    (host,) = gpufleet("apply", "-l", "p40").values()
    assert (list(host["environments"]), [report["reused"] for report in host["verification"]]) == (
        ["verl", "fairseq"],
        [True] * 2,
    )


def test_the_doctor_explains_a_failed_verification():
    p40, library = connect("p40"), f"{PREFIX}/envs/fairseq/lib/python3.8/site-packages/nvidia/cudnn/lib"
    p40.check_output(f"mv {library} {library}.kept")
    try:
        host = gpufleet("verify", "-l", "p40", "--stack=fairseq", check=False)["p40"]
    finally:
        p40.check_output(f"mv {library}.kept {library}")
    assert host["findings"][0]["kind"] == "cuda_library_missing"
    assert "libcudnn.so.9" in p40.file(host["findings"][0]["log"]).content_string
    assert run("gpufleet", "status", "-i", INVENTORY, "-l", "p40", check=False).returncode == 1
