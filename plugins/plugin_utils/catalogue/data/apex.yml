---
# Apex publishes no table of torch versions, so these are paired by date. The first row that fits applies.
revisions:
  - {torch: <1.10, commit: 3fe10b5597ba14a748ebb271a6ab97c09c5701ac, source: "NVIDIA/apex#1043"}
  - {torch: <2.0, commit: "22.03", source: &spack Spack's py-torch-nvidia-apex}
  - {torch: <2.2, commit: "23.08", source: *spack}
  - {torch: <2.5, commit: 24.04.01, source: *spack}
  - {torch: <2.7, commit: e13873debc4699d39c6861074b9a3b2a02327f92, source: "modelscope/ms-swift#4176; it still has apex.amp"}
  - {torch: ">=2.7", commit: "25.09", source: markjm/apex-wheels}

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
  - {name: fast_multihead_attn, modules: [], floor: "7.0", source: "NVIDIA/apex setup.py; its modules differ by revision"}
  - {name: fmha, modules: [fmhalib], floor: "8.0", source: *setup}

git: https://github.com/NVIDIA/apex.git
