---
# Extensions that are compiled for the planned torch and GPUs. apex.yml has Apex.
# Of several rows with one name, the first whose `needs` are met applies. docs/reference/catalogue.md explains the keys.
extensions:
  - name: flash-attn
    release: {package: flash-attn, version: 2.8.3, sha256: 1e71dd64a9e0280e0447b8a0c2541bad4bf6ac65bdeaa2f90e51a9e57de0370d}
    needs:
      capability: {range: ">=8.0", why: its kernels use Ampere's instructions}
      cuda: {range: ">=12", why: flash-attn 2.8 does not compile with CUDA 11}
      torch: {range: ">=2.2,<2.14", why: "its README asks for 2.2, and it is compiled as C++17, which torch refuses from 2.14"}
      python: &python39 {range: ">=3.9", why: its metadata says so}
    requirements: [einops, psutil]
    modules: [flash_attn_2_cuda]
    imports: [flash_attn]
    variables: {FLASH_ATTENTION_FORCE_BUILD: "TRUE", FLASH_ATTN_CUDA_ARCHS: "{archs}", NVCC_THREADS: "1"}
    archs: {8: "80", 9: "90", 10: "100", 12: "120"}
    mib_per_job: 6144
    cpu_minutes: 300
    published: "https://github.com/Dao-AILab/flash-attention/releases/download/v{version}/\
      flash_attn-{version}+cu{cuda_major}torch{torch_series}cxx11abi{abi}-{python}-{python}-linux_{machine}.whl"
    source: setup.py and README of flash-attn 2.8.3; ATen.h of torch 2.13.0 and 2.14.1

  # Only fused Adam is compiled ahead of time. The CPU operators use -march=native, so a wheel would not fit other hosts.
  - name: deepspeed
    release: {package: deepspeed, version: 0.19.5, sha256: 8dc5d32604a3c7a713b3d14de482533bd328ffebe716cdafcc3511953fc90cdf}
    needs:
      capability: {range: ">=6.0", why: DeepSpeed supports Pascal and later}
      torch: {range: ">=2.0", why: its metadata says so}
      python: {range: ">=3.10", why: its source writes types as `X | None`}
    requirements:
      [einops, hjson, msgpack, ninja, numpy, nvidia-ml-py, packaging>=20.0, psutil, py-cpuinfo, pydantic>=2.0.0, tqdm]
    modules: [deepspeed.ops.adam.fused_adam_op]
    imports: [deepspeed]
    # Its setup.py imports its Triton kernels if it finds Triton, and Triton 3.2 cannot load them without a GPU.
    variables: {DS_ACCELERATOR: cuda, DS_BUILD_FUSED_ADAM: "1", DS_ENABLE_NINJA: "1", GPUFLEET_HIDDEN_MODULES: triton}
    toolkit: DeepSpeed compiles its other operators on their first use
    mib_per_job: 3072
    cpu_minutes: 2
    source: setup.py, op_builder and README of DeepSpeed 0.19.5

  # From 2.3.2 it also needs TileLang and Triton 3.5, and so torch 2.9.
  - name: mamba-ssm
    release: {package: mamba-ssm, version: 2.3.1, sha256: 4d529477ad94753962216d583fc8f1c127c717b7d7c875d6bbb9376366d0d761}
    needs:
      capability: {range: ">=7.0", why: its layers run Triton's kernels}
      cuda: &cuda116 {range: ">=11.6", why: its setup.py refuses an older one}
      torch: {range: ">=2.1,<2.14", why: "it needs Triton 2.1, and is compiled as C++17, which torch refuses from 2.14"}
      python: *python39
    requirements: [einops, ninja, transformers, triton]
    modules: [selective_scan_cuda]
    imports: [mamba_ssm]
    variables: {MAMBA_FORCE_BUILD: "TRUE", MAMBA_KEEP_CUDA_BUILD: "TRUE"}  # its later source leaves the kernels out otherwise
    cpu_minutes: 20
    published: "https://github.com/state-spaces/mamba/releases/download/v{version}/\
      mamba_ssm-{version}+cu{cuda_major}torch{torch_series}cxx11abi{abi}-{python}-{python}-linux_{machine}.whl"
    source: setup.py and metadata of mamba-ssm 2.3.1 and 2.3.2.post1

  - <<: &causal_conv1d
      name: causal-conv1d
      requirements: [ninja]
      modules: [causal_conv1d_cuda]
      imports: [causal_conv1d]
      variables: {CAUSAL_CONV1D_FORCE_BUILD: "TRUE"}
      cpu_minutes: 10
    release:
      {package: causal-conv1d, version: 1.6.1, sha256: e4a697ec2db3906f012e675125569f8b510b4559bc53e3095143d91369e1221b}
    needs:
      capability: &volta {range: ">=7.0", why: its makers build it for no older card that fits a server}
      cuda: *cuda116
      torch: {range: ">=2.4", why: it uses torch.library.custom_op}
      python: *python39
    published: "https://github.com/Dao-AILab/causal-conv1d/releases/download/v{version}/\
      causal_conv1d-{version}+cu{cuda_major}torch{torch_series}cxx11abi{abi}-{python}-{python}-linux_{machine}.whl"
    source: setup.py and cpp_functions.py of causal-conv1d 1.6.1

  - <<: *causal_conv1d
    release: {package: causal-conv1d, version: 1.4.0, sha256: e741fe453d708bc19be1ed71ff628cb2ed1a4b1be0e4e2fa574d09ce9a4970c3}
    needs:
      capability: *volta
      cuda: *cuda116
      python: {range: ">=3.8", why: its metadata says so}
    published: "https://github.com/Dao-AILab/causal-conv1d/releases/download/v{version}/\
      causal_conv1d-{version}+cu122torch{torch_series}cxx11abi{abi}-{python}-{python}-linux_{machine}.whl"
    source: setup.py of causal-conv1d 1.4.0

  # The CUDA libraries hold the CPU's operators too, so FORCE_ONLY_CUDA halves the compile and loses nothing.
  - name: torch-scatter
    release:
      {package: torch-scatter, version: 2.1.2, sha256: 69b3aa435f2424ac6a1bfb6ff702da6eb73b33ca0db38fb26989c74159258e47}
    needs:
      python: {range: ">=3.8", why: its metadata says so}
    modules: [torch_scatter._scatter_cuda, torch_scatter._segment_coo_cuda, torch_scatter._segment_csr_cuda]
    imports: [torch_scatter]
    variables: {FORCE_ONLY_CUDA: "1"}
    parallel: true
    mib_per_job: 3072
    cpu_minutes: 10
    published: "https://data.pyg.org/whl/torch-{torch_series}.0%2B{variant}/\
      torch_scatter-{version}%2Bpt{torch_digits}{variant}-{python}-{python}-linux_{machine}.whl"
    source: setup.py and README of torch-scatter 2.1.2; the addresses as public projects use them

  - name: mmcv
    release: {package: mmcv, version: 2.2.0, sha256: ac479247e808d8802f89eadf04d4118de86bdfe81361ec5aed0cc1bf731c67c9}
    needs:
      torch: {range: ">=1.8,<2.14", why: "it is compiled as C++17, which torch refuses from 2.14"}
      python: {range: ">=3.7,<3.13", why: its setup.py reads its own version in a way that fails from 3.13}
    # Its setup.py imports pkg_resources. OpenCV loads libGL and GLib, which servers lack.
    conda: [libgl, libglib]
    requirements: [addict, mmengine>=0.3.0, numpy, opencv-python, pillow, pyyaml, setuptools<80, yapf]
    modules: [mmcv._ext]
    imports: [mmcv, mmcv.ops]
    mib_per_job: 3072
    cpu_minutes: 70
    published: "https://download.openmmlab.com/mmcv/dist/{variant}/torch{torch_series}.0/\
      mmcv-{version}-{python}-{python}-manylinux1_{machine}.whl"
    source: setup.py of mmcv 2.2.0; the addresses as public projects use them

  # Its kernels come in the wheel of its core. The part that is compiled is C++, and loads only after that core.
  - <<: &transformer_engine
      name: transformer-engine
      modules: []
      imports: [transformer_engine.pytorch]
      gpu_code: false
      includes: [nvidia/cudnn/include, nvidia/nccl/include, nvidia/nvtx/include]
      cpu_minutes: 35
    release:
      {package: transformer-engine-torch, version: 2.8.0, sha256: ce09f1bd9b8e532a5c347b9e9b3a3a771722095daddca673ae82ccce8e68d759}
    needs:
      capability: &ampere {range: ">=8.0", why: Transformer Engine supports Ampere and later}
      cuda: {range: ">=12.1,<13", why: its core is compiled for CUDA 12.1 and later}
      torch: {range: ">=2.1,<2.9", why: it was made for no later one}
      cudnn: &cudnn93 {range: ">=9.3", why: NVIDIA's installation guide says so}
      python: &python310 {range: ">=3.10", why: its metadata says so}
      glibc: &glibc228 {range: ">=2.28", why: the wheel of its core does}
    requirements: [transformer-engine==2.8.0, transformer-engine-cu12==2.8.0, einops, onnxscript, onnx]
    variables: {NVTE_PYTORCH_FORCE_BUILD: "TRUE"}
    patch: transformer-engine-2.8.0.patch
    source: setup.py of transformer-engine-torch 2.8.0; NVIDIA's installation guide

  - <<: *transformer_engine
    release:
      {package: transformer-engine-torch, version: 2.18.0, sha256: 47b812b1cb7b6941fedd3d160a2239a346ee88c28c60937a694f49f54ddccf79}
    needs:
      capability: *ampere
      cuda: {range: ">=13,<14", why: its core is compiled for CUDA 13}
      torch: {range: ">=2.1,<2.14", why: it was made for no later one}
      cudnn: *cudnn93
      python: *python310
      glibc: *glibc228
    requirements:
      [transformer-engine==2.18.0, transformer-engine-cu13==2.18.0, einops, nvdlfw-inspect, nvidia-cudnn-frontend>=1.25.0,
       onnx, onnxscript, pydantic]
    variables: {NVTE_PYTORCH_FORCE_BUILD: "TRUE", NVTE_WITH_NCCL_EP: "0"}
    includes: [nvidia/cudnn/include, nvidia/nccl/include, nvidia/cu13/include]
    source: setup.py and metadata of transformer-engine-torch 2.18.0

  # For torch 2.4 to 2.6, whose cuDNN 9.1 is too old for the second major version. It has a few kernels of its own.
  - <<: *transformer_engine
    release:
      {package: transformer-engine-torch, version: 1.13.0, sha256: 0c844091c45b64e8c257833d8e568ad183f935b8de7b0e252e2bbe4110c9c2f1}
    needs:
      capability: *ampere
      cuda: {range: ">=12.1,<13", why: its core is compiled for CUDA 12.1 and later}
      torch: {range: ">=2.4,<2.7", why: "its core is linked with cuDNN 9, and it was made for no later one"}
      python: {range: ">=3.8,<3.13", why: its metadata says so}
      glibc: *glibc228
    requirements: [transformer-engine==1.13.0, transformer-engine-cu12==1.13.0]
    gpu_code: true
    source: setup.py and metadata of Transformer Engine 1.13.0

  # CPU Adam is left to its first use: it is compiled with -march=native, so a wheel would not fit other hosts.
  - name: colossalai-kernels
    setup: colossalai_setup.py
    modules: [colossalai._C.fused_optim_cuda]
    imports: [colossalai._C.fused_optim_cuda]
    choices:
      [fused_optim_cuda, layernorm_cuda, moe_cuda, inference_ops_cuda, scaled_masked_softmax_cuda,
       scaled_upper_triangle_masked_softmax_cuda]
    cpu_minutes: 5
    source: extensions/ of ColossalAI 0.5.0
