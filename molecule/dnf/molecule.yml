---
# Slow: real dnf and rpm that pose as Rocky Linux 9 and 10, with stub packages. The tests do the converging.
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
