#!/bin/sh
# Turn this container's file system into that of a machine that boots the older kernel, with sudo for `lab`.
set -eu
useradd --create-home --shell /bin/bash --password '*' lab
echo 'lab ALL=NOPASSWD: ALL' >/etc/sudoers.d/lab
mkdir /etc/stand-in
echo '/dev/vda / ext4 defaults 0 0' >/etc/fstab

printf '[Match]\nName=eth0\n\n[Network]\nAddress=10.0.2.15/24\nGateway=10.0.2.2\n' >/etc/systemd/network/lab.network
systemctl enable systemd-networkd.service
systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service \
    fstrim.timer systemd-networkd-wait-online.service serial-getty@.service getty@.service getty-static.service \
    ldconfig.service

# start.sh hands the key to the firmware.
echo qemu_fw_cfg >/etc/modules-load.d/key.conf
cat >/etc/ssh/sshd_config.d/lab.conf <<'CONF'
AuthorizedKeysCommand /bin/cat /sys/firmware/qemu_fw_cfg/by_name/opt/gpufleet/key.pub/raw
AuthorizedKeysCommandUser root
CONF

# The rest saves time under emulation.
printf 'MODULES=list\nCOMPRESS=zstd\nCOMPRESSLEVEL=1\nRESUME=none\n' >/etc/initramfs-tools/conf.d/small
printf '%s\n' virtio_pci virtio_blk ext4 crc32c_generic >>/etc/initramfs-tools/modules

rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*
echo 'deb [trusted=yes] file:/srv/archive ./' >/etc/apt/sources.list
apt-get update -qq
apt-get install -y -qq --no-install-recommends "linux-image-$(head -1 /srv/archive/kernels)"
apt-get clean
