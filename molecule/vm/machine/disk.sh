#!/bin/sh
# Copy this container's file system to /disk.raw, without the compiler's files and the documentation.
set -eu
mkdir /dev/shm/root
tar -c --one-file-system -C / --exclude=./.dockerenv --exclude=./src --exclude=./usr/include --exclude=./usr/lib/gcc \
    --exclude='./usr/share/doc/*' --exclude='./usr/share/locale/*' --exclude='./usr/share/man/*' \
    --exclude=./etc/hostname --exclude=./etc/hosts --exclude=./etc/resolv.conf . | tar -x -C /dev/shm/root
echo node >/dev/shm/root/etc/hostname
echo '127.0.0.1 localhost node' >/dev/shm/root/etc/hosts
mke2fs -q -t ext4 -E lazy_itable_init=0 -d /dev/shm/root /dev/shm/disk.raw 750M
cp /dev/shm/disk.raw /disk.raw
