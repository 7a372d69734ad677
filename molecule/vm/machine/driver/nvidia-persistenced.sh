#!/bin/sh
# Stands in for the daemon, which loads the module and then forks.
# A test makes it fail with /etc/stand-in/daemon-fails.
if [ -e /etc/stand-in/daemon-fails ] || ! modprobe nvidia; then
    echo "nvidia-persistenced failed to initialize. Check syslog for more details." >&2
    exit 1
fi
sleep infinity &
