import re
import shutil

import pexpect
import pytest
from lab import INVENTORY, ROOT, SHARED, as_root, gpufleet, play

ROLE = {"roles": ["gpufleet.stack.nvidia_driver"]}
KERNEL = (SHARED / "kernel").read_text()
SNAPSHOT = "find /etc /usr /var/lib/dpkg /var/lib/apt /var/lib/gpufleet -type f -printf '%p %s %T@\\n' 2>&1 | sort"
SECURE_BOOT = SHARED / "sys/guarded/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
# A container cannot reboot. This stands in for it, and with `works` for the driver that would then be running.
REBOOT = """#!/bin/sh
date +%N >/run/boot
[ "$1" = works ] || exit 0
version=$(sed -n 's/.*"version": "\\(.*\\)".*/\\1/p' /var/lib/gpufleet/driver.json)
sed -i 's/"reboot_after": "[^"]*"/"reboot_after": "earlier"/' /var/lib/gpufleet/driver.json
name=$(hostname | tr a-z A-Z)
printf '#!/bin/sh\\necho "name, driver_version, pci.bus_id"; echo "Tesla %s, %s, 00000000:30:00.0"' $name $version \\
    >/usr/local/bin/nvidia-smi
chmod +x /usr/local/bin/nvidia-smi
"""


@pytest.mark.parametrize(("name", "branch"), [("p40", "535"), ("k80", "470")])
def test_dkms_built_the_proprietary_module_and_the_packages_are_held(name, branch):
    info = as_root(
        name, f"modinfo $(ls /lib/modules/{KERNEL}/updates/dkms/nvidia-*.ko | grep -vE 'drm|modeset|uvm|peer')"
    )
    fields = dict(re.findall(r"^(\w+): +(.*)$", info, re.MULTILINE))
    assert (fields["version"].split(".")[0], fields["license"], fields["vermagic"].split()[0]) == (
        branch,
        "NVIDIA",
        KERNEL,
    )
    held = as_root(name, "apt-mark showhold")
    assert all(part in held for part in ("kernel-dkms", "cuda1", "smi", "ml1"))
    assert "nvidia-open" not in as_root(name, "dpkg --list")
    assert "blacklist nouveau" in as_root(name, "cat /etc/modprobe.d/gpufleet-nouveau.conf")


def test_without_leave_to_reboot_it_says_so_and_carries_on():
    host = gpufleet("apply", "-l", "p40")["p40"]
    assert (host["status"], host["changed"], host["reboot_required"]) == ("ok", False, True)
    assert host["verification"][0]["reason"] == "the new driver needs a reboot"


def test_blackwell_gets_a_new_enough_branch_or_nothing():
    before = as_root("blackwell", SNAPSHOT)
    assert "install driver 580 (open) from nvidia" in play("blackwell", "--check", "--diff", **ROLE).stdout
    refused = play("blackwell", variables={"nvidia_driver_source": "distribution"}, check=False, **ROLE)
    assert "570 or later" in refused.stdout
    assert (refused.returncode, as_root("blackwell", SNAPSHOT)) == (2, before)


def refusal(name):
    before = as_root(name, SNAPSHOT)
    host = gpufleet("apply", "-l", name, check=False)[name]
    assert (host["status"], as_root(name, SNAPSHOT)) == ("refused", before)
    return host["error"]


def test_no_one_driver_serves_pascal_and_blackwell():
    assert "no one driver serves all the cards" in refusal("mixed")


def test_secure_boot_with_no_key():
    SECURE_BOOT.parent.mkdir(parents=True)
    SECURE_BOOT.write_bytes(b"\x06\0\0\0\x01")
    try:
        assert "mokutil --import" in refusal("guarded")
    finally:
        shutil.rmtree(SECURE_BOOT.parents[2])


def test_a_runfile_install():
    as_root("guarded", "touch /usr/bin/nvidia-uninstall")
    try:
        assert "Run `/usr/bin/nvidia-uninstall` first" in refusal("guarded")
    finally:
        as_root("guarded", "rm /usr/bin/nvidia-uninstall")


def test_a_running_job_even_behind_a_sudo_password():
    as_root("guarded", "touch /dev/nvidia0; sleep 600 </dev/nvidia0 >/dev/null 2>&1 &")
    assert "jobs are using the GPU (sleep, process" in refusal("guarded")
    as_root("guarded", "sed -i '$s/NOPASSWD: //' /etc/sudoers; echo 'lab:pass word' | chpasswd")
    command = pexpect.spawn("gpufleet", ["apply", "-K", "-i", str(INVENTORY), "-l", "guarded"], cwd=ROOT, timeout=300)
    command.expect("BECOME password")
    command.sendline("pass word")
    assert b"jobs are using the GPU" in command.read()
    assert command.wait() == 3


def rolling(outcome):
    script = SHARED / "reboot"
    script.write_text(REBOOT)
    script.chmod(0o755)
    as_root("blackwell", ": >/run/hooks")
    variables = {
        "nvidia_driver_reboot": True,
        "nvidia_driver_reboot_command": f"{script} {outcome}",
        "nvidia_driver_boot_time_command": "cat /run/boot 2>/dev/null || echo 0",
        "nvidia_driver_hook_host": "blackwell",
        **{
            f"nvidia_driver_{hook}_command": f"echo {hook} {{{{ inventory_hostname }}}} >>/run/hooks"
            for hook in ("drain", "resume")
        },
    }
    return play("p40:k80", variables=variables, check=False, **ROLE), as_root("blackwell", "cat /run/hooks").split(
        "\n"
    )[:-1]


def test_a_rolling_reboot_stops_at_the_first_failure():
    result, hooks = rolling("fails")
    assert len(hooks) == 1
    assert "after the reboot the driver is not_loaded" in result.stdout
    assert f"not attempted, since the rolling change failed on {hooks[0].split()[1]}" in result.stdout


def test_a_rolling_reboot_takes_one_host_at_a_time_and_the_driver_is_then_kept():
    result, hooks = rolling("works")
    assert result.returncode == 0, result.stdout[-3000:]
    first, second = hooks[0].split()[1], hooks[2].split()[1]
    assert hooks == [f"drain {first}", f"resume {first}", f"drain {second}", f"resume {second}"]
    again = play("p40:k80", **ROLE).stdout
    assert (again.count("changed=0"), again.count("keep: driver")) == (2, 2)


def test_absent():
    as_root("k80", "rm /usr/local/bin/nvidia-smi")
    absent = {"variables": {"nvidia_driver_state": "absent"}, **ROLE}
    assert ["changed=0" in play("k80", **absent).stdout for _ in range(2)] == [False, True]
    left = as_root(
        "k80", f"apt-mark showhold; find /etc /var/lib -name '*gpufleet-*'; find /lib/modules/{KERNEL} -name 'nvidia*'"
    )
    assert left == ""
