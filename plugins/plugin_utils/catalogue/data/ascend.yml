---
# Best first. On x86-64, torch_npu asks for the +cpu build of torch, which only PyTorch's index has.
pairings:
  - {cann: 9.1.0, torch: 2.14.0, torch_npu: 2.14.0, python: ["3.10", "3.11", "3.12", "3.13", "3.14"], glibc: "2.28",
     source: metadata and description of torch_npu 2.14.0}
  - {cann: 8.5.0, torch: 2.9.0, torch_npu: 2.9.0, python: ["3.10", "3.11", "3.12"], glibc: "2.28",
     source: &table "Ascend/pytorch README, Ascend Auxiliary Software; PyPI file lists"}
  - {cann: 8.5.0, torch: 2.8.0, torch_npu: 2.8.0.post2, python: ["3.9", "3.10", "3.11", "3.12"], glibc: "2.28", source: *table}
  - {cann: 8.3.RC1, torch: 2.8.0, torch_npu: 2.8.0, python: &older ["3.9", "3.10", "3.11"], glibc: "2.28",
     requirements: &numpy [numpy<2], source: *table}
  - {cann: 8.3.RC1, torch: 2.7.1, torch_npu: 2.7.1, python: *older, glibc: "2.28", requirements: *numpy, source: *table}
  - {cann: 8.2.RC1, torch: 2.6.0, torch_npu: 2.6.0, python: *older, glibc: "2.28", requirements: *numpy, source: *table}
  - {cann: 8.2.RC1, torch: 2.5.1, torch_npu: 2.5.1.post1, python: *older, glibc: "2.17", requirements: *numpy, source: *table}
  - {cann: 8.1.RC1, torch: 2.5.1, torch_npu: 2.5.1, python: *older, glibc: "2.17", requirements: *numpy, source: *table}

# CANN's operator compiler runs in the environment's Python and imports these.
requirements: [absl-py, attrs, cffi, decorator, protobuf, psutil, pyyaml, requests, scipy, sympy]

# The others compute in float16 and float32 alone.
bfloat16: [Ascend 910B, Ascend 910C]
