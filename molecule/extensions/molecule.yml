---
# Slow, and needs 35 GB of disk: real extensions from PyPI, and the user's own, compiled on a host with no GPU.
# The tests do the converging, since the first run is interrupted.
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
