---
# Slow: real Debian drivers, built by DKMS against real kernel headers. No module is ever loaded.
scenario:
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
