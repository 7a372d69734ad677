"""The tests of one machine run in order, each from where the last left it."""

import json

from lab import INVENTORY, connect, play, run

ROLE = {"roles": ["gpufleet.stack.nvidia_driver"]}
RESUMED = "resume with the service active"


def sudo(name, script):
    return connect(name).check_output("sudo sh -ec %s", script)


def boot_id(name):
    return connect(name).check_output("cat /proc/sys/kernel/random/boot_id")


def modules(name):
    return set(connect(name).check_output("cut -d' ' -f1 /proc/modules").split()) & {"nouveau", "nvidia"}


def hooks(name):
    return connect(name).check_output("cat /var/log/hooks").splitlines()


def test_nouveau_is_replaced_and_the_node_is_resumed_after_a_real_reboot():
    before = boot_id("sound")
    assert modules("sound") == {"nouveau"}
    play("sound", **ROLE)
    assert (modules("sound"), hooks("sound")) == ({"nvidia"}, ["drain", RESUMED])
    assert boot_id("sound") != before
    assert "changed=0" in play("sound", **ROLE).stdout


def test_a_new_kernel_gets_its_module_before_it_is_booted():
    kernel, before = sudo("sound", "tail -1 /srv/archive/kernels"), boot_id("sound")
    sudo("sound", f"apt-get install -y --no-install-recommends linux-image-{kernel}")  # with no headers, DKMS skips it
    assert sudo("sound", f"dkms status -k {kernel}").count("installed") == 0

    doctor = run("gpufleet", "doctor", "--json", "-i", INVENTORY, "-l", "sound", check=False)
    assert "next_kernel_lacks_module" in [finding["kind"] for finding in json.loads(doctor.stdout)["findings"]]

    play("sound", **ROLE)
    assert (boot_id("sound"), hooks("sound")) == (before, ["drain", RESUMED])

    play("sound", tasks=[{"ansible.builtin.reboot": {"reboot_timeout": 1200}, "become": True}])
    assert (sudo("sound", "uname -r"), modules("sound")) == (kernel, {"nvidia"})
    assert "Tesla P40" in sudo("sound", "nvidia-smi --query-gpu=name --format=csv")


def test_a_failed_build_shows_its_cause_and_nothing_is_rebooted():
    before = boot_id("failing")
    sudo("failing", "touch /etc/stand-in/build-fails")
    result = play("failing", check=False, **ROLE)
    assert result.returncode != 0
    assert "make.log" in result.stdout
    assert (boot_id("failing"), modules("failing")) == (before, {"nouveau"})


def test_a_failed_service_keeps_the_node_drained():
    sudo("failing", "rm -f /etc/stand-in/build-fails; touch /etc/stand-in/daemon-fails")
    result = play("failing", check=False, **ROLE)
    assert (modules("failing"), set(hooks("failing"))) == ({"nvidia"}, {"drain"})
    assert result.returncode != 0
    assert "nvidia-persistenced" in result.stdout.rpartition("fatal:")[2]


def test_the_node_is_resumed_once_the_service_is_mended():
    before = boot_id("failing")
    sudo("failing", "rm /etc/stand-in/daemon-fails")
    play("failing", **ROLE)
    assert (hooks("failing")[-1], boot_id("failing")) == (RESUMED, before)
