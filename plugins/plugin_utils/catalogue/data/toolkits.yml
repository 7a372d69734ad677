---
# `label` names the manifest of NVIDIA's redistributable archives.
redist:
  - {version: "11.4", label: 11.4.4, source: &nix "NVIDIA's manifests, as NixOS/nixpkgs keeps them; Spack's cuda package"}
  - {version: "11.5", label: 11.5.2, source: *nix}
  - {version: "11.6", label: 11.6.2, source: *nix}
  - {version: "11.7", label: 11.7.1, source: *nix}
  - {version: "11.8", label: 11.8.0, source: *nix}
  - {version: "12.0", label: 12.0.1, source: *nix}
  - {version: "12.1", label: 12.1.1, source: *nix}
  - {version: "12.2", label: 12.2.2, source: *nix}
  - {version: "12.3", label: 12.3.2, source: *nix}
  - {version: "12.4", label: 12.4.1, source: *nix}
  - {version: "12.5", label: 12.5.1, source: *nix}
  - {version: "12.6", label: 12.6.3, source: *nix}
  - {version: "12.8", label: 12.8.1, source: *nix}
  - {version: "12.9", label: 12.9.1, source: *nix}
  - {version: "13.0", label: 13.0.2, source: *nix}
  - {version: "13.1", label: 13.1.2, source: *nix}
  - {version: "13.2", label: 13.2.2, source: *nix}
  - {version: "13.3", label: 13.3.1, source: *nix}
  - {version: "13.4", label: 13.4.3, source: *nix}
  - {version: "13.5", label: 13.5.0, source: *nix}

# The parts to install. `libraries` are those whose headers torch includes. Of the redistributable ones, each release
# has only some: NVIDIA renames and splits them.
parts:
  - origin: conda-forge
    since: "12.0"
    compiler: [cuda-nvcc-impl, cuda-cudart-dev, cuda-cudart-static, cuda-cccl, cuda-cuobjdump, cuda-profiler-api]
    libraries: [libcublas-dev, libcusparse-dev, libcusolver-dev, libcurand-dev, cuda-nvrtc-dev]
    source: conda-forge's package lists
  - origin: redist
    required: [cuda_nvcc, cuda_cudart]
    compiler: [cuda_nvcc, cuda_cudart, cuda_cccl, cccl, cuda_crt, libnvvm, cuda_cuobjdump, cuda_profiler_api]
    libraries: [libcublas, libcusparse, libcusolver, libcurand, cuda_nvrtc, cuda_nvtx, libnvjitlink]
    source: *nix

# cuDNN releases to choose from, newest first. Their lowest capabilities are in cuda.yml.
cudnn:
  - {version: 9.20.0.48, cuda: ">=12,<14", glibc: "2.28", source: &cudnn "NVIDIA's manifests and wheel lists"}
  - {version: 9.10.2.21, cuda: ">=11.8,<13", glibc: "2.28", source: "the last for Maxwell to Volta: immich-app/immich#23110"}
  - {version: 8.9.7.29, cuda: ">=11,<13", glibc: "2.17", source: *cudnn}
  - {version: 7.6.5.32, cuda: ">=10.1,<11", glibc: "2.17", source: conda-forge's package lists}

# What a cuDNN needs of any version that a user names.
cudnn_limits:
  - {cuda: "13.0", since: "9.12", source: *cudnn}
  - {cuda: "12.0", since: "8.8", source: *cudnn}
  - {cuda: "11.0", since: "8.0", source: *cudnn}
  - {capability: "10.0", since: "9.7", source: "NVIDIA, cuDNN release notes"}
