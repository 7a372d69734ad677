---
# docs/catalogue.md explains the keys of a stack file.
name: fairseq
package: fairseq
imports: [torch, fairseq]
check: fairseq_check.py
defaults:
  version: 0.12.2
  packages: {numpy: 1.23.5, omegaconf: 2.0.6, hydra-core: 1.0.7}
  requirements: [torchaudio]
  build_requirements: [cython<3, numpy]
  as_of: "2025-09-01"
  # No bfloat16: fairseq's --bf16 is meant for TPUs.
  settings: {dtype: [float16, float32]}
  setting_arguments: {float16: [--fp16]}
  patch: fairseq-0.12.2.patch
  patch_optional: true
  git_compiles: fairseq has C++ and Cython extensions
recipes:
  - why: the newest release, from its published wheel
    machines: [x86_64]
    python: ["3.8"]
    torch: ">=1.8,<2.5"
    source_builds: [antlr4-python3-runtime]
    source: PyPI file list and source of fairseq 0.12.2

  - why: the newest release, compiled on the host because its wheels stop at Python 3.8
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
