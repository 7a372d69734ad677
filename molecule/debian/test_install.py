"""One real install, which DKMS compiles. It follows test_debian.py, whose hosts must have no driver."""

from lab import SHARED, as_root
from package_rig import assert_unharmed, converge, plug_in, succeeded


def test_debian_11_builds_its_default_driver():
    plug_in("debian11", ["p40"])
    succeeded(converge(["debian11"])["debian11"])
    module = f"/lib/modules/{(SHARED / 'debian11.kernel').read_text()}/updates/dkms/nvidia-current.ko"
    assert as_root("debian11", f"modinfo -F version {module}").startswith("535.")
    assert not succeeded(converge(["debian11"])["debian11"]).changed
    assert_unharmed("debian11")
