"""Give each host the oldest kernel that Debian still has headers for, as empty packages of the real names."""

from lab import SHARED, as_root
from package_rig import hosts, note_beginning, on_each

SCRIPT = r"""
apt-get update -qq
kernel=$(apt-cache pkgnames linux-headers- |
    sed -En 's/^linux-headers-([0-9.-]+(\+deb[0-9]+)?-amd64)$/\1/p' | sort -V | head -1)
version=$(apt-cache show --no-all-versions linux-headers-$kernel | sed -n 's/^Version: //p')
empty_package() {
    mkdir -p /tmp/$1/DEBIAN
    printf '%s\n' "Package: $1" "Version: $version" "Architecture: amd64" "Maintainer: gpufleet" "Depends: $2" \
        "Description: stub" >/tmp/$1/DEBIAN/control
    dpkg-deb --build /tmp/$1 >&2
    dpkg --install /tmp/$1.deb >&2
}
empty_package linux-image-$kernel kmod
empty_package linux-image-amd64 "linux-image-$kernel (= $version)"
touch /boot/vmlinuz-$kernel
printf %s $kernel
"""


def prepare(host):
    (SHARED / f"{host}.kernel").write_text(as_root(host, SCRIPT))
    note_beginning(host)


if __name__ == "__main__":
    on_each(prepare, hosts())
