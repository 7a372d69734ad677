---
# A row covers its compute capability up to that of the next row. `first` and `last` are driver branches.
# `cuda` is the first toolkit that compiles for it. `modules` are the kernel modules that drive it, best first.
generations:
  - {capability: "2.0", name: Fermi, first: 0, last: 390, cuda: "3.0", modules: [proprietary],
     source: &matrix "NVIDIA, CUDA Toolkit, Driver and Architecture Matrix; Driver Installation Guide, Kernel Modules"}
  - {capability: "3.0", name: Kepler, first: 0, last: 470, cuda: "6.5", modules: [proprietary], source: *matrix}
  - {capability: "5.0", name: Maxwell, first: 340, last: 580, cuda: "7.0", modules: [proprietary], source: *matrix}
  - {capability: "6.0", name: Pascal, first: 361, last: 580, cuda: "8.0", modules: [proprietary], source: *matrix}
  - {capability: "7.0", name: Volta, first: 384, last: 580, cuda: "9.0", modules: [proprietary], source: *matrix}
  - {capability: "7.5", name: Turing, first: 410, cuda: "10.0", modules: [open, proprietary], source: *matrix}
  - {capability: "8.0", name: Ampere, first: 450, cuda: "11.0", modules: [open, proprietary], source: *matrix}
  - {capability: "8.6", name: Ampere, first: 455, cuda: "11.1", modules: [open, proprietary], source: *matrix}
  - {capability: "8.9", name: Ada, first: 520, cuda: "11.8", modules: [open, proprietary], source: *matrix}
  - {capability: "9.0", name: Hopper, first: 520, cuda: "11.8", modules: [open, proprietary], source: *matrix}
  - {capability: "10.0", name: Blackwell, first: 570, cuda: "12.8", modules: [open], source: *matrix}
  - {capability: "10.3", name: Blackwell, first: 580, cuda: "12.9", modules: [open], source: *matrix}
  - {capability: "11.0", name: Blackwell, first: 580, cuda: "13.0", modules: [open], source: *matrix}
  - {capability: "12.0", name: Blackwell, first: 570, cuda: "12.8", modules: [open], source: *matrix}
  - {capability: "12.1", name: Blackwell, first: 580, cuda: "12.9", modules: [open], source: *matrix}

# Branches to recommend, best first. `version` is a release of the branch, which the plan is checked against.
drivers:
  - version: 580.95.05
    modules: [open, proprietary]
    why: the long-term branch that spans Maxwell to Blackwell, supported until June 2028
    source: &lifecycle NVIDIA, Supported Drivers and CUDA Toolkit Versions
  - {version: 550.127.05, modules: [proprietary, open], why: the last branch packaged for this system, source: *lifecycle}
  - {version: 470.256.02, modules: [proprietary], why: the last branch for Kepler, source: *lifecycle}

# What a setting needs. Below `floor` it cannot run. Outside `pays` it runs, but only a pin selects it.
features:
  - {name: bfloat16, floor: "8.0", source: flash-attn README; vLLM's dtype check}
  - name: float16
    pays: ">=6.0,!=6.1"
    why: float16 is no faster than float32 here (6.1 runs it at 1/64 the rate)
    source: NVIDIA, CUDA Programming Guide, arithmetic throughput
  - name: sdpa
    pays: ">=8.0"
    why: sdpa's FlashAttention kernel needs compute capability 8.0
    source: pytorch/pytorch aten/src/ATen/native/transformers/cuda/sdp_utils.cpp
  - {name: flash_attention_2, floor: "8.0", source: flash-attn README}
  - {name: flash-attn, floor: "8.0", source: flash-attn README}
  - {name: sglang, floor: "8.0", source: "sgl-project/sglang#6006, #24302"}
  - {name: megatron, floor: "8.0", source: verl 0.6.1 runs it in bfloat16 on Transformer Engine}
  - {name: vllm, floor: "7.0", source: "vllm-project/vllm#4290, #19542"}
  - {name: torch.compile, floor: "7.0", source: pytorch/pytorch torch/_inductor/scheduler.py}
