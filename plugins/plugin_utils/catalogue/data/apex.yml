---
# Apex publishes no table of torch versions, so these are paired by date. The first row that fits applies.
# A host keeps its revision for as long as that fits, so `torch` and `cuda` say where a revision works.
# `lacks` are the extensions that it does not have. `modules` and `capabilities` are, by extension, the further modules
# that it has there, and the only cards on which that runs.
revisions:
  # From 1.9 torch._six lacks a name that its apex.amp imports.
  - commit: 3fe10b5597ba14a748ebb271a6ab97c09c5701ac
    torch: <1.9
    has_amp: true
    lacks: [focal_loss, index_mul_2d, transducer, fast_layer_norm, fmha]
    modules: {cuda_ext: [mlp_cuda, syncbn], fast_multihead_attn: [fast_self_multihead_attn, fast_encdec_multihead_attn]}
    source: "NVIDIA/apex#1043; its setup.py"

  - commit: "22.03"
    torch: ">=1.9,<2.0"
    has_amp: true
    lacks: [focal_loss, index_mul_2d]
    modules:
      cuda_ext: [fused_dense_cuda, mlp_cuda, syncbn, scaled_masked_softmax_cuda, scaled_upper_triang_masked_softmax_cuda]
      fast_multihead_attn: &attention [fast_multihead_attn]
    capabilities: {fmha: ["8.0"]}
    source: &spack Spack's py-torch-nvidia-apex; its setup.py and fmha_api.cpp

  - commit: "23.08"
    torch: ">=2.0,<2.2"
    has_amp: true
    modules:
      cuda_ext:
        [fused_dense_cuda, fused_weight_gradient_mlp_cuda, generic_scaled_masked_softmax_cuda, scaled_masked_softmax_cuda,
         scaled_softmax_cuda, scaled_upper_triang_masked_softmax_cuda, mlp_cuda, syncbn]
      fast_multihead_attn: *attention
    capabilities: &to_hopper {fmha: ["8.0", "9.0"]}
    source: *spack

  - commit: 24.04.01
    torch: ">=2.2,<2.5"
    has_amp: true
    modules: &since_2024
      cuda_ext:
        [fused_dense_cuda, fused_rotary_positional_embedding, fused_weight_gradient_mlp_cuda,
         generic_scaled_masked_softmax_cuda, scaled_masked_softmax_cuda, scaled_softmax_cuda,
         scaled_upper_triang_masked_softmax_cuda, mlp_cuda, syncbn]
      fast_multihead_attn: *attention
    capabilities: *to_hopper
    source: *spack

  # The last that has apex.transformer. It names architectures and C++ functions that CUDA 13 and torch 2.12 clash with.
  - commit: "25.09"
    torch: ">=2.7,<2.12"
    cuda: <13
    modules: *since_2024
    capabilities: &to_blackwell {fmha: ["8.0", "9.0", "10.0", "12.0"]}
    source: markjm/apex-wheels; its setup.py

  - commit: e13873debc4699d39c6861074b9a3b2a02327f92
    torch: ">=2.5,<2.9"
    has_amp: true
    modules: *since_2024
    capabilities: *to_hopper
    source: "modelscope/ms-swift#4176; its setup.py"

  - commit: f199212da7234bf9be2244cad5b9bfa2f5fe2675
    torch: ">=2.9"
    modules: *since_2024
    capabilities: *to_blackwell
    source: compiled with torch 2.11.0 and CUDA 13.0

# The Trainer of these releases imports apex.amp whenever Apex is installed.
transformers_with_amp: <4.53

# An extension is chosen by the flag --NAME or the variable APEX_NAME, whichever the revision's setup.py reads.
# `modules` must be in the wheel. `floor` is the lowest compute capability.
extensions:
  - {name: cpp_ext, modules: [apex_C], source: &setup NVIDIA/apex setup.py}
  - {name: cuda_ext, modules: [amp_C, fused_layer_norm_cuda], source: *setup}
  - {name: xentropy, modules: [xentropy_cuda], source: *setup}
  - {name: deprecated_fused_adam, modules: [fused_adam_cuda], source: *setup}
  - {name: deprecated_fused_lamb, modules: [fused_lamb_cuda], source: *setup}
  - {name: distributed_adam, modules: [distributed_adam_cuda], source: *setup}
  - {name: focal_loss, modules: [focal_loss_cuda], source: *setup}
  - {name: index_mul_2d, modules: [fused_index_mul_2d], source: *setup}
  - {name: transducer, modules: [transducer_joint_cuda, transducer_loss_cuda], source: *setup}
  - {name: fast_layer_norm, modules: [fast_layer_norm], floor: "7.0", source: *setup}
  - name: fast_multihead_attn
    modules: []
    floor: "7.0"
    submodules: [apex/contrib/csrc/multihead_attn/cutlass]
    source: *setup
  - {name: fmha, modules: [fmhalib], floor: "8.0", source: *setup}

cpu_minutes: 35
git: https://github.com/NVIDIA/apex.git
