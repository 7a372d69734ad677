---
# `branch` is the driver that shipped with the toolkit. `floor` is the oldest driver that runs it,
# through minor-version compatibility. `gcc` is the newest that nvcc accepts.
toolkits:
  - {version: "9.2", branch: 396, floor: "396.26", gcc: 7, source: &toolkits "Spack's cuda package; NVIDIA, CUDA Compatibility"}
  - {version: "10.1", branch: 418, floor: "418.39", gcc: 8, source: *toolkits}
  - {version: "10.2", branch: 440, floor: "440.33", gcc: 8, source: *toolkits}
  - {version: "11.0", branch: 450, floor: "450.36.06", gcc: 9, source: *toolkits}
  - {version: "11.1", branch: 455, floor: "450.80.02", gcc: 9, source: *toolkits}
  - {version: "11.2", branch: 460, floor: "450.80.02", gcc: 9, source: *toolkits}
  - {version: "11.3", branch: 465, floor: "450.80.02", gcc: 9, source: *toolkits}
  - {version: "11.4", branch: 470, floor: "450.80.02", gcc: 9, source: *toolkits}
  - {version: "11.5", branch: 495, floor: "450.80.02", gcc: 10, source: *toolkits}
  - {version: "11.6", branch: 510, floor: "450.80.02", gcc: 11, source: *toolkits}
  - {version: "11.7", branch: 515, floor: "450.80.02", gcc: 11, source: *toolkits}
  - {version: "11.8", branch: 520, floor: "450.80.02", gcc: 11, source: *toolkits}
  - {version: "12.0", branch: 525, floor: "525.60.13", gcc: 12, source: *toolkits}
  - {version: "12.1", branch: 530, floor: "525.60.13", gcc: 12, source: *toolkits}
  - {version: "12.2", branch: 535, floor: "525.60.13", gcc: 12, source: *toolkits}
  - {version: "12.3", branch: 545, floor: "525.60.13", gcc: 12, source: *toolkits}
  - {version: "12.4", branch: 550, floor: "525.60.13", gcc: 13, source: *toolkits}
  - {version: "12.5", branch: 555, floor: "525.60.13", gcc: 13, source: *toolkits}
  - {version: "12.6", branch: 560, floor: "525.60.13", gcc: 13, source: *toolkits}
  - {version: "12.8", branch: 570, floor: "525.60.13", gcc: 14, source: *toolkits}
  - {version: "12.9", branch: 575, floor: "525.60.13", gcc: 14, source: *toolkits}
  - {version: "13.0", branch: 580, floor: "580", gcc: 15, source: *toolkits}
  - {version: "13.1", branch: 590, floor: "580", gcc: 15, source: *toolkits}
  - {version: "13.2", branch: 595, floor: "580", gcc: 15, source: *toolkits}
  - {version: "13.3", branch: 610, floor: "580", gcc: 15, source: *toolkits}
  - {version: "13.4", branch: 615, floor: "580", gcc: 15, source: *toolkits}
  - {version: "13.5", branch: 620, floor: "580", gcc: 15, source: *toolkits}

# The lowest compute capability that each cuDNN supports, newest first.
cudnn:
  - {since: "9.11", capability: "7.5", source: "immich-app/immich#23110"}
  - {since: "9.0", capability: "5.0", source: "immich-app/immich#23110"}
  - {since: "7.0", capability: "3.5", source: "NVIDIA, cuDNN 8 support matrix"}

# A build that a generation takes ahead of newer ones, where a torch release offers it.
preferred:
  - below: "7.0"
    variant: cu118
    why: CUDA 11.8 runs on every driver that these GPUs have had since 450, and CUDA 12 adds nothing for them
    source: NVIDIA, CUDA Compatibility

# What a stack without torch chooses among. Its packages bring the libraries, so only the major version counts.
without_torch:
  - {variant: cu13, cuda: "13.0", architectures: [75, 80, 90, 100, 110, 120], source: &nvcc nvcc --list-gpu-arch}
  - {variant: cu12, cuda: "12.0", architectures: [50, 60, 70, 80, 90, 100, 120], source: *nvcc}
  - {variant: cu11, cuda: "11.1", architectures: [35, 50, 60, 70, 80, 90], source: *nvcc}
  - {variant: cpu, source: no CUDA}

# The root of PyTorch's index. Each variant is a folder below it.
pytorch_index: https://download.pytorch.org/whl
