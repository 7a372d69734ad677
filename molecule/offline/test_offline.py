import json
import shutil

import pytest
from lab import PREFIX, SHARED, as_root, connect, inside, run

SNAPSHOT = "find /home /etc /var/lib -xdev -type f -not -path '*/.ansible/*' -printf '%p %s %T@\\n' | sort"


def far(*arguments):
    result = run("docker", "exec", "gpufleet-offline-controller", "/home/far", *arguments, "--json", check=False)
    hosts = {host["name"]: host for host in json.loads(result.stdout or '{"hosts": []}')["hosts"]}
    return result.returncode, hosts, result.stderr


@pytest.mark.parametrize("name", ["controller", "declared", "bare"])
def test_there_is_no_route_out(name):
    assert as_root(name, "ip route show default") == ""


def test_both_hosts_train_and_the_locks_came_along():
    code, hosts, _ = far("verify")
    checks = {
        name: {check["name"]: check for check in host["verification"][0]["checks"]} for name, host in hosts.items()
    }
    assert (code, "loss fell" in checks["bare"]["training"]["detail"]) == (0, True)
    assert checks["declared"]["fairseq-train"]["ok"]
    assert checks["declared"]["fairseq-apex"]["detail"] == "it uses Apex's FusedLayerNorm and fused Adam"
    assert checks["declared"]["extension gated"]["detail"] == "sm_61 in 1 library; gated imports"
    assert far("status", "-l", "declared")[1]["declared"]["drift"] == []


def test_apex_was_compiled_from_the_bundles_checkout_and_toolkit():
    assert inside(connect("declared"), "fairseq", "python -c 'import torch, apex_C; print(apex_C.answer())'") == "42"


def test_the_driver_and_a_python_came_from_the_bundle():
    assert "470." in as_root("bare", "modinfo -F version /lib/modules/*/updates/dkms/nvidia-tesla-470.ko")
    assert connect("bare").file(f"{PREFIX}/python/gpufleet-ready").exists
    assert as_root("bare", "ls /etc/apt/sources.list.d") == ""


def test_apt_asked_the_mirror_and_went_on_to_the_next():
    assert "/debian/dists/bookworm/InRelease" in (SHARED / "asked").read_text()


def test_one_altered_byte_is_refused_before_any_host_changes():
    connect("bare").check_output(f"rm {PREFIX}/envs/pytorch")  # so that there would be work
    before, altered = as_root("bare", SNAPSHOT), shutil.copy(SHARED / "lab.bundle", SHARED / "altered.bundle")
    with altered.open("r+b") as file:
        file.seek(middle := altered.stat().st_size // 2)
        byte = file.read(1)[0]
        file.seek(middle)
        file.write(bytes([byte ^ 1]))
    code, _, error = far("apply", "--bundle", str(altered))
    altered.unlink()
    assert (code, "has been altered" in error, as_root("bare", SNAPSHOT)) == (2, True, before)
    assert far("apply", "--bundle", "lab.bundle", "-l", "bare")[1]["bare"]["changed"]


def test_what_the_bundle_lacks_is_named():
    code, hosts, _ = far("apply", "--bundle", "lab.bundle", "-l", "declared", "--stack", "verl")
    assert (code, "the bundle lacks the lock verl-0.5.0" in hosts["declared"]["error"]) == (1, True)
