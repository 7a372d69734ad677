#!/bin/sh
# Prepare QEMU and the boot loader.
set -eu
mkdir /vm

# QEMU emulates no NVIDIA card and has no option for a device's ids. In this copy, the ids 1234:1111 of its plain
# display adapter become 10de:1b38, a Tesla P40.
perl -0777 -pe 's/\x34\x12\x11\x11/\xde\x10\x38\x1b/g or die "QEMU no longer has these ids\n"' \
    /usr/bin/qemu-system-x86_64 >/usr/bin/qemu-with-p40
chmod +x /usr/bin/qemu-with-p40

# GRUB follows /vmlinuz on the guest's disk, so a reboot starts the kernel that was installed last.
cat >/tmp/grub.cfg <<'CONF'
linux (hd0)/vmlinuz root=/dev/vda rw console=ttyS0 net.ifnames=0 mitigations=off no_timer_check loglevel=4 systemd.default_timeout_start_sec=900
initrd (hd0)/initrd.img
boot
CONF
grub-mkimage --format i386-pc --config /tmp/grub.cfg --prefix '(hd0)' --output /tmp/core.img biosdisk ext2 linux boot
cat /usr/lib/grub/i386-pc/lnxboot.img /tmp/core.img >/vm/grub.img
