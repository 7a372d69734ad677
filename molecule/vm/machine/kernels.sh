#!/bin/bash
# Put Debian 12's two newest 6.1 kernels and their headers into /archive, cut down to what the guest uses.
# Under software emulation a whole kernel takes minutes to unpack. The whole headers are left in /dev/shm for driver.sh.
set -euo pipefail
MODULES=(nouveau virtio_pci virtio_blk virtio_net virtio_rng ext4 crc32c_generic qemu_fw_cfg autofs4)

mkdir -p /archive /dev/shm/unpacked /dev/shm/headers/usr
ln -s /usr/lib /dev/shm/headers/usr/lib  # the headers have relative links to Kbuild
cd /dev/shm/unpacked
# The releases that are named twice have both an image and headers.
apt-cache pkgnames linux- | sed -En 's/^linux-(image|headers)-(6\.1\.0-[0-9]+-amd64)$/\2/p' \
    | sort -V | uniq -d | tail -2 >/archive/kernels

for kernel in $(cat /archive/kernels); do
    common=linux-headers-${kernel%-amd64}-common
    apt-get download -qq "linux-image-$kernel" "linux-headers-$kernel" "$common"
    for package in linux-headers-*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x -C /dev/shm/headers ./usr/src
    done
    ln -s "/dev/shm/headers/usr/src/$common" /usr/src/

    dpkg-deb --raw-extract "linux-image-${kernel}_"*.deb image
    depmod --basedir image "$kernel"
    modprobe --dirname "$PWD/image" --set-version "$kernel" --show-depends --all "${MODULES[@]}" \
        | awk '$1 == "insmod" {print $2}' >wanted
    find "$PWD/image" -name '*.ko' | grep -vxFf wanted | xargs rm
    find image/lib/modules -maxdepth 2 -name 'modules.*' ! -name modules.order ! -name modules.builtin \
        ! -name modules.builtin.modinfo -delete
    find image/lib/modules -type d -empty -delete

    # The guest compiles nothing (see driver.sh), so its headers need neither their common part nor Kbuild.
    dpkg-deb --raw-extract "linux-headers-${kernel}_"*.deb headers
    find headers/usr/src/*/include/config -type f ! -name kernel.release -delete
    sed -i '/^Depends:/d' headers/DEBIAN/control

    for package in image headers; do
        rm "$package/DEBIAN/md5sums"
        dpkg-deb -Znone --build "$package" /archive
    done
    rm -rf /dev/shm/unpacked/*
done
