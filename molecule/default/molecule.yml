---
scenario:
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]
  create_sequence: [create]
  converge_sequence: [create, converge]
