---
# docs/catalogue.md explains the keys of a stack file.
name: verl
package: verl
imports: [torch, verl]
check: verl_check.py
defaults:
  source_builds: [antlr4-python3-runtime, pylatexenc]
  environment:
    HYDRA_FULL_ERROR: {value: "1", why: Hydra otherwise hides the traceback of a failed run}
recipes:
  - version: 0.9.1
    why: the newest release, with vLLM for rollouts
    capability: {range: ">=8.0", why: its vLLM rollout runs in bfloat16}
    cuda: {range: ">=13,<14", why: vLLM 0.24.0 is compiled against CUDA 13}
    machines: [x86_64]
    glibc: "2.31"
    python: ["3.12", "3.11", "3.10"]
    torch: ==2.11.0
    packages: {vllm: 0.24.0, transformers: 5.9.0}
    requirements: ["verl[vllm]", torchvision, torchaudio]
    as_of: "2026-09-25"
    compiles: &triton Triton compiles a launcher for each kernel at run time
    binaries: &vllm_binaries [vllm/_C*.so]
    extras: &vllm_extras {vllm: [], math: [math-verify]}
    settings: &bfloat16_vllm {dtype: [bfloat16], attention: [sdpa, eager], rollout: [vllm]}
    arguments:
      - actor_rollout_ref.rollout.name=vllm
      - actor_rollout_ref.rollout.tensor_model_parallel_size=1
      - actor_rollout_ref.model.use_remove_padding=False
      - +actor_rollout_ref.model.override_config.attn_implementation={attention}
      - +critic.model.override_config.attn_implementation={attention}
      - critic.model.use_remove_padding=False
    source: metadata and source of verl 0.9.1

  - version: 0.6.1
    why: the newest release that runs on CUDA 12, with vLLM for rollouts
    capability: {range: ">=8.0", why: its critic and vLLM 0.11.0 run in bfloat16}
    cuda: {range: ">=12.8,<13", why: vLLM 0.11.0 is compiled against CUDA 12.8}
    machines: [x86_64]
    python: ["3.12", "3.11", "3.10"]
    torch: ==2.8.0
    packages: {vllm: 0.11.0, transformers: 4.57.1}
    requirements: ["verl[vllm]", datasets>=4, torchvision, torchaudio]
    as_of: "2025-11-20"
    compiles: *triton
    binaries: *vllm_binaries
    extras: *vllm_extras
    settings: *bfloat16_vllm
    patch: verl-0.6.1.patch
    arguments:
      - actor_rollout_ref.rollout.name=vllm
      - actor_rollout_ref.rollout.tensor_model_parallel_size=1
      - actor_rollout_ref.model.use_remove_padding=False
      - +actor_rollout_ref.model.override_config.attn_implementation={attention}
      - +critic.model.override_config.attn_implementation={attention}
    source: metadata and source of verl 0.6.1

  - version: 0.5.0
    why: the last release that can roll out without vLLM
    python: ["3.10", "3.11", "3.12"]
    torch: ">=2.4,<2.9"
    prefer_torch: 2.6.0
    packages: {transformers: 4.51.3, tensordict: 0.8.3}
    requirements: [datasets>=3.6]
    as_of: "2025-08-15"
    extras: {math: [math-verify]}
    # No float16: this release has no loss scaler.
    settings: {dtype: [bfloat16, float32], attention: [sdpa, eager], rollout: [hf]}
    patch: verl-0.5.0.patch
    environment:
      VERL_ATTENTION: {value: "{attention}", why: &patched "read by the patch, where verl has no option for it"}
      VERL_DTYPE: {value: "{dtype}", why: *patched}
    arguments:
      - actor_rollout_ref.rollout.name=hf
      - actor_rollout_ref.rollout.dtype={dtype}
      - actor_rollout_ref.rollout.tensor_model_parallel_size=1
      - actor_rollout_ref.model.use_remove_padding=False
      - actor_rollout_ref.actor.use_torch_compile=False
      - actor_rollout_ref.ref.use_torch_compile=False
      - +actor_rollout_ref.actor.fsdp_config.mixed_precision.param_dtype={dtype}
      - +actor_rollout_ref.ref.fsdp_config.mixed_precision.param_dtype={dtype}
      - +actor_rollout_ref.ref.fsdp_config.model_dtype={dtype}
      - +critic.model.fsdp_config.mixed_precision.param_dtype={dtype}
    source: metadata and source of verl 0.5.0
