---
# Slow: real apt that poses as Ubuntu and Debian, with stub packages. The tests do the converging.
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
