---
# Slow: Debian 11, 12 and 13 with Debian's real archive. The tests do the converging.
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
