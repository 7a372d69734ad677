---
# docs/reference/catalogue.md explains the keys of a stack file.
name: colossalai
role: colossalai_install
package: colossalai
imports: [torch, colossalai.booster]
check: colossalai_check.py
defaults:
  hardware: [nvidia, ascend]
  capability: {range: ">=7.0", why: ColossalAI supports nothing older}
  python: ["3.10", "3.11", "3.9"]
  torch: ">=2.2,<=2.5.1"
  packages: {transformers: 4.51.3}
  toolkit: ColossalAI compiles kernels on their first use
  compiles: Triton compiles a launcher for each kernel at run time
  settings: {dtype: [bfloat16, float16, float32], kernels: [ahead_of_time, first_use]}
  setting_kernels: {ahead_of_time: [colossalai-kernels]}
  environment:
    CUDA_DEVICE_MAX_CONNECTIONS: {value: "1", why: tensor parallelism needs kernels to start in the order they were queued}
recipes:
  - version: 0.5.0
    why: the newest release
    source_builds: [colossalai, contexttimer]
    as_of: "2025-07-01"
    source: source of ColossalAI 0.5.0

  - version: 2025.7.12
    alias: nightly
    distribution: colossalai-nightly
    why: the last nightly that was published
    source_builds: [colossalai-nightly, contexttimer]
    as_of: "2025-07-13"
    source: PyPI file list and source of colossalai-nightly 2025.7.12
