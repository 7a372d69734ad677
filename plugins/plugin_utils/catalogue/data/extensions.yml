---
# Extensions that are compiled for the planned torch and GPUs, by the wheel builder. apex.yml has Apex.
# `release` is a source release on the package index; `setup` is a setup.py in payload/builds for sources that are installed.
# `patch` is a diff in patches/ for a release.
# `includes` are header folders in site-packages. `archs` maps a major compute capability to the project's own name for it.
extensions:
  - name: flash-attn
    release: {package: flash-attn, version: 2.8.3, sha256: 1e71dd64a9e0280e0447b8a0c2541bad4bf6ac65bdeaa2f90e51a9e57de0370d}
    modules: [flash_attn_2_cuda]
    variables: {FLASH_ATTENTION_FORCE_BUILD: "TRUE", FLASH_ATTN_CUDA_ARCHS: "{archs}", NVCC_THREADS: "1"}
    archs: {8: "80", 9: "90", 10: "100", 12: "120"}
    mib_per_job: 6144
    source: setup.py of flash-attn 2.8.3

  - name: transformer-engine
    release:
      {package: transformer-engine-torch, version: 2.8.0, sha256: ce09f1bd9b8e532a5c347b9e9b3a3a771722095daddca673ae82ccce8e68d759}
    # Its module loads only after Transformer Engine's own library, which needs the driver. Verification imports it.
    modules: []
    variables: {NVTE_PYTORCH_FORCE_BUILD: "TRUE"}
    patch: transformer-engine-2.8.0.patch
    includes: [nvidia/cudnn/include, nvidia/nccl/include, nvidia/nvtx/include]
    source: setup.py of transformer-engine-torch 2.8.0

  # CPU Adam is left to its first use: it is compiled with -march=native, so a wheel would not fit other hosts.
  - name: colossalai-kernels
    setup: colossalai_setup.py
    modules: [colossalai._C.fused_optim_cuda]
    choices:
      [fused_optim_cuda, layernorm_cuda, moe_cuda, inference_ops_cuda, scaled_masked_softmax_cuda,
       scaled_upper_triangle_masked_softmax_cuda]
    source: extensions/ of ColossalAI 0.5.0
