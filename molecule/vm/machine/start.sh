#!/bin/sh
# Run the guest, with its console in the container's log and its SSH server on the container's port 22.
# The CPU is emulated, since nested KVM can hang. `restrict` leaves the guest no route out, and -snapshot keeps the disk as built.
exec qemu-with-p40 -accel tcg -m 1024 -nodefaults -display none -serial stdio \
    -kernel /vm/grub.img -snapshot -drive file=/vm/disk.raw,format=raw,if=virtio \
    -device secondary-vga,addr=5 -device secondary-vga,addr=6 -device virtio-rng-pci \
    -fw_cfg name=opt/gpufleet/key.pub,file=/opt/key.pub \
    -nic user,model=virtio-net-pci,restrict=on,ipv6=off,hostfwd=tcp::22-:22
