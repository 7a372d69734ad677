---
# docs/reference/catalogue.md explains the keys of a stack file.
name: fairseq
role: fairseq_install
package: fairseq
imports: [torch, fairseq]
check: fairseq_check.py
launchers: {gpufleet-fairseq-train: fairseq_train}
defaults:
  build_requirements: [cython<3, numpy]
  as_of: "2025-09-01"
  # No bfloat16: fairseq's --bf16 is meant for TPUs.
  settings: {dtype: [float16, float32]}
  setting_arguments: {float16: [--fp16]}
  apex: [deprecated_fused_adam, xentropy]
  # For a transformer of the base size. Updates are accumulated up to `tokens_per_update`.
  job: {tokens_per_update: 32768}
  sizes:
    - {gib: 0, max_tokens: 2048, save_memory: true}
    - {gib: 14, max_tokens: 4096, save_memory: false}
    - {gib: 30, max_tokens: 8192, save_memory: false}
    - {gib: 70, max_tokens: 16384, save_memory: false}
  absent_flags:
    --offload-optimizer: &offload no release has it; --memory-efficient-fp16 or a lower --max-tokens saves memory
  git_compiles: fairseq has C++ and Cython extensions
recipes:
  - <<: &newest
      version: 0.12.2
      packages: {numpy: 1.23.5, omegaconf: 2.0.6, hydra-core: 1.0.7}
      requirements: [torchaudio]
      patch: fairseq-0.12.2.patch
      patch_optional: true
    why: the newest release, from its published wheel
    machines: [x86_64]
    python: ["3.8"]
    torch: ">=1.8,<2.5"
    source_builds: [antlr4-python3-runtime]
    source: PyPI file list and source of fairseq 0.12.2

  - <<: *newest
    why: the newest release, compiled on the host because its wheels stop at Python 3.8
    # Python 3.11 rejects its dataclass defaults.
    python: ["3.10", "3.9"]
    torch: ">=1.11,<2.9"
    source_builds: [antlr4-python3-runtime, fairseq]
    compiles: fairseq has C++ and Cython extensions
    environment:
      TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD:
        value: "1"
        why: fairseq's checkpoints hold pickled objects, which torch refuses from 2.6; load only checkpoints that you trust
    source: source of fairseq 0.12.2; pytorch/pytorch#137602

  - version: 0.10.2
    why: the release of January 2021, from its published wheel
    machines: [x86_64]
    python: ["3.8"]
    torch: ">=1.5,<1.11"
    prefer_torch: 1.9.0
    packages: {numpy: 1.23.5, sacrebleu: 1.5.1, omegaconf: 2.0.6, hydra-core: 1.0.7}
    source_builds: [antlr4-python3-runtime]
    absent_flags:
      --offload-optimizer: *offload
      --checkpoint-activations: &only_newest it came after 0.10.2
      --use-sharded-state: *only_newest
    source: PyPI file list and source of fairseq 0.10.2

  # It calls itself 0.9.0, but is 409 commits later, and its beam search runs on torch 1.6.
  - version: 0.9.0
    commit: 2497a9dc6ebcd58b410e7d8e265219cf0b0dbfbb
    why: the commit of August 2020, between 0.9.0 and 0.10.0
    machines: [x86_64]
    python: ["3.8", "3.7"]
    torch: ">=1.5,<1.9"
    prefer_torch: 1.6.0
    packages: {numpy: 1.21.6, sacrebleu: 1.5.1}
    submodules: [fairseq/model_parallel/megatron]  # the other is a fork of Transformers, for one model
    absent_flags:
      --offload-optimizer: *offload
      --checkpoint-activations: *only_newest
      --use-sharded-state: *only_newest
      --zero-sharding: &later it came with 0.10.2
    source: source of fairseq at that commit

  - <<: &oldest
      machines: [x86_64]
      python: ["3.8", "3.7"]
      torch: ">=1.5,<1.6"
      torch_why: >-
        from 1.6 torch refuses the integer division in its beam search; a commit from July 2020 on has that mended,
        and takes `version: 0.10.2`
      packages: {numpy: 1.21.6, sacrebleu: 1.5.1}
      compiles: fairseq has C++ extensions, and this release has no wheel
      apex: [deprecated_fused_adam]
      absent_flags:
        --offload-optimizer: *offload
        --checkpoint-activations: *only_newest
        --use-sharded-state: *only_newest
        --model-parallel-size: *later
        --zero-sharding: *later
    version: 0.9.0
    why: the release of December 2019, compiled on the host
    source_builds: [fairseq]
    source: "source of fairseq 0.9.0; facebookresearch/fairseq#2460"

  - <<: *oldest
    version: 0.8.0
    why: the release of August 2019, compiled on the host
    source_builds: [fairseq, fastbpe]
    source: source of fairseq 0.8.0
