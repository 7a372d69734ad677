#!/bin/bash
# Put a stand-in for Debian's driver into /archive, under Debian's package names.
# The module is compiled here for each kernel. In the guest, DKMS's build step copies it.
set -euo pipefail
VERSION=535.261.03
cd /src/driver

sources=nvidia-kernel-dkms/usr/src/nvidia-current-$VERSION
mkdir -p "$sources" nvidia-kernel-dkms/DEBIAN
for kernel in $(cat /archive/kernels); do
    mkdir "/src/$kernel"
    cp nvidia.c "/src/$kernel"
    echo 'obj-m := nvidia.o' >"/src/$kernel/Kbuild"
    make --silent -C "/dev/shm/headers/usr/src/linux-headers-$kernel" "M=/src/$kernel" \
        "KCFLAGS=-DDRIVER_VERSION='\"$VERSION\"'" modules
    strip --strip-debug -o "$sources/$kernel.built" "/src/$kernel/nvidia.ko"
done
sed "s/@VERSION@/$VERSION/" dkms.conf >"$sources/dkms.conf"
install -m 755 build "$sources/build"
for script in postinst prerm; do
    sed "s/@VERSION@/$VERSION/" "$script" | install -m 755 /dev/stdin "nvidia-kernel-dkms/DEBIAN/$script"
done
install -D -m 644 modprobe.conf nvidia-kernel-dkms/usr/lib/modprobe.d/nvidia.conf
install -D -m 755 nvidia-smi.sh nvidia-smi/usr/bin/nvidia-smi
install -D -m 755 nvidia-persistenced.sh nvidia-persistenced/usr/bin/nvidia-persistenced

for package in nvidia-kernel-dkms libcuda1 nvidia-smi libnvidia-cfg1 nvidia-persistenced; do
    mkdir -p "$package/DEBIAN"
    cat >"$package/DEBIAN/control" <<CONTROL
Package: $package
Version: $VERSION-1
Architecture: amd64
Maintainer: gpufleet's tests
Depends: dkms
Description: stand-in for tests
CONTROL
    dpkg-deb -Znone --build "$package" /archive
done
