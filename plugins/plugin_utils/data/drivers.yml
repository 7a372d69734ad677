---
# Where each system gets a driver. `rhel` also stands for Rocky, Alma and CentOS. In package names {branch} is filled in.
#
# systems: `repository` is its folder at NVIDIA, `key` the one that signs it, and `components` those of the
# distribution's own archive that hold the driver.
systems:
  - {id: debian11, manager: apt, repository: debian11, key: apt, components: [contrib, non-free],
     source: &guide "NVIDIA, Driver Installation Guide"}
  - {id: debian12, manager: apt, repository: debian12, key: apt, components: [contrib, non-free, non-free-firmware],
     source: *guide}
  - {id: debian13, manager: apt, repository: debian13, key: debian13, components: [contrib, non-free, non-free-firmware],
     source: "NVIDIA/cuda-repo-management#39"}
  - {id: ubuntu18.04, manager: apt, repository: ubuntu1804, key: apt, components: &ubuntu [restricted, multiverse],
     source: *guide}
  - {id: ubuntu20.04, manager: apt, repository: ubuntu2004, key: apt, components: *ubuntu, source: *guide}
  - {id: ubuntu22.04, manager: apt, repository: ubuntu2204, key: apt, components: *ubuntu, source: *guide}
  - {id: ubuntu24.04, manager: apt, repository: ubuntu2404, key: apt, components: *ubuntu, source: *guide}
  - {id: rhel7, manager: yum, repository: rhel7, key: rpm, source: NVIDIA/ansible-role-nvidia-driver}
  - {id: rhel8, manager: dnf, repository: rhel8, key: rpm, source: *guide}
  - {id: rhel9, manager: dnf, repository: rhel9, key: rpm, source: *guide}

keys:
  - {name: apt, file: 3bf863cc.pub, fingerprint: EB693B3035CD5710E231E123A4B469963BF863CC, source: "NVIDIA/cuda-repo-management#39"}
  - {name: debian13, file: 8793F200.pub, fingerprint: 02182E60104FCDC26EAE1B8597A5D4CB8793F200,
     source: "NVIDIA/cuda-repo-management#39; the fingerprint as several projects record it"}
  - {name: rpm, file: D42D0685.pub, fingerprint: 610C7B14E068A878070DA4E99CD0A493D42D0685,
     source: "NVIDIA/cuda-repo-management#4; the fingerprint as several projects record it"}

# The first offer that fits the GPUs wins. `branches` are by system, best first. `open` and `proprietary` are the
# packages of each kernel module; `first` must be installed before them, and `stream` enabled.
offers:
  - origin: distribution
    branches: {debian11: [470], debian12: [535], debian13: [550]}
    proprietary: [nvidia-kernel-dkms, libcuda1, nvidia-smi, libnvidia-cfg1, nvidia-persistenced]
    open: [nvidia-open-kernel-dkms, libcuda1, nvidia-smi, libnvidia-cfg1, nvidia-persistenced]
    source: Debian's package lists
  - origin: distribution
    branches: {debian12: [470]}
    proprietary:
      - nvidia-tesla-470-kernel-dkms
      - libnvidia-tesla-470-cuda1
      - nvidia-tesla-470-smi
      - libnvidia-tesla-470-cfg1
      - nvidia-persistenced
    source: Debian's package lists
  - origin: distribution
    branches: {ubuntu18.04: [470], ubuntu20.04: [570, 535, 470], ubuntu22.04: [580, 470], ubuntu24.04: [580]}
    proprietary: ["nvidia-headless-{branch}-server", "nvidia-utils-{branch}-server"]
    open: ["nvidia-headless-{branch}-server-open", "nvidia-utils-{branch}-server"]
    fabric_manager: ["nvidia-fabricmanager-{branch}"]
    source: Ubuntu's package pages
  - origin: nvidia
    branches:
      debian11: [535, 470]
      debian12: [580, 570, 550]
      ubuntu18.04: [525, 470]
      ubuntu20.04: [570, 550, 535, 470]
      ubuntu22.04: [580, 570, 550, 535]
      ubuntu24.04: [580, 570]
    proprietary: ["cuda-drivers-{branch}"]
    open: ["nvidia-open-{branch}"]
    open_since: 560
    fabric_manager: ["nvidia-fabricmanager-{branch}", nvidia-fabricmanager]
    source: *guide
  - origin: nvidia
    branches: {debian12: [620, 595], debian13: [620, 595], ubuntu22.04: [620, 595], ubuntu24.04: [620, 595]}
    first: ["nvidia-driver-pinning-{branch}"]
    proprietary: [cuda-drivers]
    open: [nvidia-open]
    fabric_manager: [nvidia-fabricmanager]
    source: *guide
  - origin: nvidia
    branches: {rhel8: [580, 620, 595, 570, 550, 535, 470], rhel9: [580, 620, 595, 570, 550, 535]}
    stream: {proprietary: "nvidia-driver:{branch}-dkms", open: "nvidia-driver:{branch}-open"}
    proprietary: [cuda-drivers]
    open: [nvidia-open]
    open_since: 560
    fabric_manager: [nvidia-fabricmanager, nvidia-fabric-manager]
    source: *guide
  - origin: nvidia
    branches: {rhel7: [550, 535, 470]}
    # The packages with a branch in their name are precompiled for one kernel. These take the branch as a version.
    proprietary: &unbranched
      - nvidia-driver-latest-dkms
      - nvidia-driver-latest-dkms-cuda
      - nvidia-driver-latest-dkms-cuda-libs
      - nvidia-driver-latest-dkms-devel
      - kmod-nvidia-latest-dkms
    same_version: *unbranched
    fabric_manager: [nvidia-fabric-manager]
    source: NVIDIA/yum-packaging-dkms-nvidia

modules:
  - {name: open, since: 515, default_since: 560, source: *guide}
  - {name: proprietary, until: 610, source: "cupy/cupy#10295"}

# Boards whose NVSwitches are reached through network bridges and do not show on the PCI bus.
hidden_switches:
  - {capabilities: ["10.0", "10.3"], machine: x86_64, packages: [nvlsm], source: "NVIDIA, Fabric Manager User Guide"}

nvidia_url: https://developer.download.nvidia.com/compute
