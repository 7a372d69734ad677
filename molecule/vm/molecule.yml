---
# Slow: virtual machines with a real kernel, systemd, DKMS and reboot. The driver is a stand-in; see machine/.
scenario:
  test_sequence: [destroy, create, verify, destroy]
