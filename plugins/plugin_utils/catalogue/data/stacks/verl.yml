---
# docs/reference/catalogue.md explains the keys of a stack file.
name: verl
role: verl_install
package: verl
imports: [torch, verl]
check: verl_check.py
git_needs_version: true
launchers: {gpufleet-verl: verl_train, gpufleet-verl-gsm8k: verl_gsm8k}
defaults:
  glibc: "2.28"  # every release needs tensordict 0.8 to 0.10, which has no wheel for an older one
  source_builds: [antlr4-python3-runtime, pylatexenc]
  environment:
    HYDRA_FULL_ERROR: {value: "1", why: Hydra otherwise hides the traceback of a failed run}
  job:
    model: Qwen/Qwen2.5-0.5B-Instruct
    data: openai/gsm8k
    algorithms: [grpo, ppo]
    prompt_tokens: 256
    response_tokens: 256
    samples: 4
    actor_lr: 1.0e-6
    critic_lr: 1.0e-5
  # For that model. `offload` keeps the optimisers and the critic in main memory between their steps.
  sizes:
    - gib: 0
      prompts_per_gpu: 4
      micro_batch: 1
      offload: true
      warning: the default model does not fit one GPU of this size; use two or more, or a smaller model
    - {gib: 14, prompts_per_gpu: 4, micro_batch: 1, offload: true}
    - {gib: 20, prompts_per_gpu: 8, micro_batch: 2, offload: true}
    - {gib: 38, prompts_per_gpu: 32, micro_batch: 4, offload: false}
    - {gib: 70, prompts_per_gpu: 64, micro_batch: 8, offload: false}
  # These follow `arguments`, and so win.
  setting_arguments:
    flash_attention_2: [actor_rollout_ref.model.use_remove_padding=True]
    megatron: [--config-name=ppo_megatron_trainer, ++actor_rollout_ref.actor.megatron.use_mbridge=True]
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
    extras:
      vllm: []
      math: &math [math-verify]
      flash-attn: &flash
        kernels: [flash-attn]
        settings: {attention: [flash_attention_2]}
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
    extras:
      vllm: []
      math: *math
      flash-attn: *flash
      megatron: &megatron
        requirements: [megatron-core==0.14.0, mbridge]
        kernels: [transformer-engine]
        settings: {trainer: [megatron, fsdp]}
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
    extras: {math: *math, flash-attn: *flash}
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

  # The recipes from here on are reached through an extra or a pin.
  - version: 0.6.1
    why: the newest release whose SGLang resolves with its own requirements
    capability: {range: ">=8.0", why: SGLang's kernels hold no older code}
    cuda: {range: ">=12.8,<13", why: SGLang 0.5.5 is compiled against CUDA 12.8}
    machines: [x86_64]
    python: ["3.12", "3.11", "3.10"]
    torch: ==2.8.0
    packages: {sglang: 0.5.5, transformers: 4.57.1}
    requirements: ["verl[sglang]", datasets>=4, torchvision, torchaudio]
    as_of: "2025-11-20"
    compiles: *triton
    toolkit: FlashInfer compiles SGLang's attention kernels on their first use
    extras: {sglang: [], math: *math, flash-attn: *flash, megatron: *megatron}
    settings: {dtype: [bfloat16], attention: [sdpa, eager], rollout: [sglang]}
    patch: verl-0.6.1.patch
    arguments:
      - actor_rollout_ref.rollout.name=sglang
      - actor_rollout_ref.rollout.tensor_model_parallel_size=1
      - actor_rollout_ref.model.use_remove_padding=False
      - +actor_rollout_ref.model.override_config.attn_implementation={attention}
      - +critic.model.override_config.attn_implementation={attention}
    source: metadata and source of verl 0.6.1

  - version: 0.6.1
    why: the newest release that takes a vLLM with float16 rollouts on Volta and Turing
    capability: {range: ">=7.0,<8.0", why: "older cards have no vLLM, and newer ones a newer one"}
    cuda: {range: "==12.4", why: vLLM 0.8.5 is compiled against CUDA 12.4}
    machines: [x86_64]
    python: ["3.10", "3.11", "3.12"]
    torch: ==2.6.0
    packages: {vllm: 0.8.5.post1, transformers: 4.51.3}
    requirements: ["verl[vllm]", datasets>=3.6, torchvision, torchaudio]
    as_of: "2025-11-20"
    compiles: *triton
    binaries: *vllm_binaries
    extras: {vllm: [], math: *math}
    settings: {dtype: [float16], attention: [eager, sdpa], rollout: [vllm]}
    job: {algorithms: [grpo]}
    warnings: ["its critic needs bfloat16, so PPO does not run here; GRPO does. For PPO leave vllm out"]
    arguments:
      - actor_rollout_ref.rollout.name=vllm
      - actor_rollout_ref.rollout.tensor_model_parallel_size=1
      - actor_rollout_ref.rollout.dtype={dtype}
      - actor_rollout_ref.rollout.enable_prefix_caching=False
      - actor_rollout_ref.rollout.enable_chunked_prefill=False
      - actor_rollout_ref.rollout.enforce_eager=True
      - actor_rollout_ref.model.use_remove_padding=False
      - +actor_rollout_ref.model.override_config.attn_implementation={attention}
      - actor_rollout_ref.actor.fsdp_config.dtype={dtype}
      - actor_rollout_ref.ref.fsdp_config.dtype={dtype}
    source: "metadata and source of verl 0.6.1; vllm-project/vllm#11584"
