#!/bin/sh
# Stands in for nvidia-smi: it lists the cards that the loaded module has claimed.
if [ ! -d /sys/bus/pci/drivers/nvidia ]; then
    echo "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver." \
        "Make sure that the latest NVIDIA driver is installed and running."
    exit 9
fi
case "$1" in
    --query-gpu=*) ;;
    *) exit 2 ;;
esac
echo 'index, name, compute_cap, memory.total [MiB], driver_version, pci.bus_id, pci.device_id'
index=0
for card in /sys/bus/pci/drivers/nvidia/0000:*; do
    echo "$index, Tesla P40, 6.1, 24576 MiB, $(cat /sys/module/nvidia/version), 0000${card##*/}, 0x1B3810DE"
    index=$((index + 1))
done
