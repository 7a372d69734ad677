---
# Slow: other systems, and accounts with unusual shells and folders. All get real conda packages.
scenario:
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
