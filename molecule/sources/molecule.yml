---
# Slow, and needs 45 GB of disk: git sources, the stacks of newer GPUs, and `make up` on a bare machine.
scenario:
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
