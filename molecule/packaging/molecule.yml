---
# Slow: gpufleet installed in each of its three ways, and a training job that runs through upgrades.
scenario:
  test_sequence: [destroy, create, verify, destroy]
