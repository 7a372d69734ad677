---
# Slow, and needs 35 GB of disk: toolkits, cuDNN, compiled extensions and an all-reduce.
scenario:
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
