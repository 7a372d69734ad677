"""One real install, which DKMS compiles. It follows test_debian.py, whose hosts must have no driver."""

from lab import SHARED, as_root
from package_rig import assert_unharmed, converge, plug_in, succeeded


def test_debian_11_builds_the_driver_of_a_k80():
    # Debian 11 has left long-term support, and mirrors lack NVIDIA's files that its security lists name.
    pin = r"Package: *nvidia* *cuda* *nvcuvid* *nvoptix*\nPin: release l=Debian-Security\nPin-Priority: -1\n"
    as_root("debian11", f"printf '{pin}' >/etc/apt/preferences.d/no-security-driver")
    plug_in("debian11", ["k80"])
    succeeded(converge(["debian11"])["debian11"])
    module = f"/lib/modules/{(SHARED / 'debian11.kernel').read_text()}/updates/dkms/nvidia-tesla-470.ko"
    assert as_root("debian11", f"modinfo -F version {module}").startswith("470.")
    assert not succeeded(converge(["debian11"])["debian11"]).changed
    assert_unharmed("debian11")
