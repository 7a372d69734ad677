---
# Where each system gets a driver. In package names {branch} is filled in.
#
# `repository` is a system's folder at NVIDIA, `key` the one that signs it, and `components` those of the distribution's
# own archive that hold the driver. `also` lists the systems that take the same packages.
systems:
  - {id: debian11, manager: apt, repository: debian11, key: apt, components: [contrib, non-free],
     source: &guide "NVIDIA, Driver Installation Guide"}
  - {id: debian12, manager: apt, repository: debian12, key: apt, components: [contrib, non-free, non-free-firmware],
     source: *guide}
  - {id: debian13, manager: apt, repository: debian13, key: debian13, components: [contrib, non-free, non-free-firmware],
     source: "NVIDIA/cuda-repo-management#39"}
  - {id: ubuntu18.04, manager: apt, repository: ubuntu1804, key: apt, components: &ubuntu [restricted, multiverse],
     source: *guide}
  - {id: ubuntu20.04, also: [linuxmint20, mint20], manager: apt, repository: ubuntu2004, key: apt, components: *ubuntu,
     source: *guide}
  - {id: ubuntu22.04, also: [linuxmint21, mint21], manager: apt, repository: ubuntu2204, key: apt, components: *ubuntu,
     source: *guide}
  - {id: ubuntu24.04, also: [linuxmint22, mint22], manager: apt, repository: ubuntu2404, key: apt, components: *ubuntu,
     source: *guide}
  - {id: ubuntu26.04, manager: apt, repository: ubuntu2604, key: ubuntu26.04, components: *ubuntu,
     source: &container NVIDIA/gpu-driver-container}
  - {id: rhel7, also: [centos7], manager: yum, repository: rhel7, key: rpm, source: NVIDIA/ansible-role-nvidia-driver}
  - {id: rhel8, also: [rocky8, almalinux8, alma8, centos8, ol8, oracle8], manager: dnf, repository: rhel8, key: rpm,
     source: *guide}
  - {id: rhel9, also: [rocky9, almalinux9, alma9, centos9, ol9, oracle9], manager: dnf, repository: rhel9, key: rpm,
     source: *guide}
  - {id: rhel10, also: [rocky10, almalinux10, alma10, centos10, ol10, oracle10], manager: dnf, repository: rhel10,
     key: rhel10, source: *container}
  - {id: amzn2023, also: [amazon2023], manager: dnf, repository: amzn2023, key: rpm, source: *guide}

keys:
  - {name: apt, file: 3bf863cc.pub, fingerprint: EB693B3035CD5710E231E123A4B469963BF863CC, source: "NVIDIA/cuda-repo-management#39"}
  - {name: debian13, file: 8793F200.pub, fingerprint: 02182E60104FCDC26EAE1B8597A5D4CB8793F200,
     source: "NVIDIA/cuda-repo-management#39; the fingerprint as several projects record it"}
  - {name: rpm, file: D42D0685.pub, fingerprint: 610C7B14E068A878070DA4E99CD0A493D42D0685,
     source: "NVIDIA/cuda-repo-management#4; the fingerprint as several projects record it"}
  - {name: ubuntu26.04, file: 60DF8A40.pub, fingerprint: 14BAFBC7562AD710CA04E69905FBB6DA60DF8A40,
     source: the fingerprint as several projects record it}
  - {name: rhel10, file: CDF6BA43.pub, fingerprint: 327FC5D76A76DC2099AEF71F7ABC4241CDF6BA43,
     source: "NVIDIA/gpu-driver-container; the fingerprint as one project records it"}

# The first offer that fits the GPUs wins.
#
# branches            by system, best first. They are what the archive is expected to hold; on the host it is asked.
# names_fit           the branches that would have these package names. One that an admin names need not be listed.
# one_branch          the archive holds one branch at a time, and may move to a newer one
# open, proprietary   the packages of each kernel module
# first               installed before them, from branch `first_since`
# pin_version         without `first`, apt needs a pin on the version
# stream              the module stream to enable
# formerly            the package that held this branch before the archive moved on. A host that has it keeps it.
offers:
  - origin: distribution
    branches: {debian12: [535], debian13: [550]}
    names_fit: {since: 535}
    one_branch: true
    proprietary: &debian [nvidia-kernel-dkms, libcuda1, nvidia-smi, libnvidia-cfg1, nvidia-persistenced]
    open: [nvidia-open-kernel-dkms, libcuda1, nvidia-smi, libnvidia-cfg1, nvidia-persistenced]
    source: Debian's package lists
  - origin: distribution
    branches: {debian11: [535]}
    names_fit: {since: 535}
    one_branch: true
    proprietary: *debian
    source: Debian's package lists
  - origin: distribution
    branches: {debian11: [470], debian12: [470]}
    formerly: nvidia-kernel-dkms
    proprietary:
      - nvidia-tesla-470-kernel-dkms
      - libnvidia-tesla-470-cuda1
      - nvidia-tesla-470-smi
      - libnvidia-tesla-470-cfg1
      - nvidia-persistenced
    source: Debian's package lists
  - origin: distribution
    branches:
      ubuntu18.04: [470]
      ubuntu20.04: [570, 535, 470]
      ubuntu22.04: [580, 470]
      ubuntu24.04: [580, 470]
      ubuntu26.04: [580, 595]
    names_fit: {since: 470}
    proprietary: ["nvidia-headless-{branch}-server", "nvidia-utils-{branch}-server"]
    open: ["nvidia-headless-{branch}-server-open", "nvidia-utils-{branch}-server"]
    fabric_manager: ["nvidia-fabricmanager-{branch}"]
    imex: ["nvidia-imex-{branch}"]
    source: "Ubuntu's package pages; canonical/nvidia-graphics-drivers"
  - origin: nvidia
    branches:
      ubuntu18.04: [525, 470]
      ubuntu20.04: [570, 550, 535, 470]
      ubuntu22.04: [580, 570, 550, 535]
      ubuntu24.04: [580, 570]
    names_fit: {since: 470, until: 580}
    first: &pinning ["nvidia-driver-pinning-{branch}"]
    first_since: 580
    proprietary: ["cuda-drivers-{branch}"]
    open: ["nvidia-open-{branch}"]
    open_since: 560
    # From 580 NVIDIA's have no branch in their names. Those that have one are then Ubuntu's, for its own driver.
    fabric_manager: &fabric_manager [nvidia-fabricmanager, "nvidia-fabricmanager-{branch}"]
    imex: &imex [nvidia-imex, "nvidia-imex-{branch}"]
    source: *guide
  # On Debian only the metapackages name a branch.
  - origin: nvidia
    branches: {debian11: [535, 470], debian12: [580, 570, 550]}
    names_fit: {since: 470, until: 580}
    first: *pinning
    first_since: 580
    pin_version: true
    proprietary: ["cuda-drivers-{branch}"]
    open: ["nvidia-open-{branch}"]
    open_since: 560
    fabric_manager: *fabric_manager
    imex: *imex
    source: *guide
  - origin: nvidia
    branches: {debian12: &newest [620, 595], debian13: *newest, ubuntu22.04: *newest, ubuntu24.04: *newest, ubuntu26.04: *newest}
    names_fit: {since: 590}
    first: *pinning
    proprietary: [cuda-drivers]
    open: [nvidia-open]
    fabric_manager: [nvidia-fabricmanager]
    imex: [nvidia-imex]
    source: *guide
  - origin: nvidia
    branches:
      rhel8: [580, 620, 595, 570, 550, 535, 470]
      rhel9: [580, 620, 595, 570, 550, 535]
      amzn2023: [580, 620, 595, 570]
    names_fit: {since: 515}
    stream: {proprietary: "nvidia-driver:{branch}-dkms", open: "nvidia-driver:{branch}-open"}
    proprietary: [cuda-drivers]
    open: [nvidia-open]
    open_since: 560
    fabric_manager: [nvidia-fabricmanager, nvidia-fabric-manager]
    imex: *imex
    source: *guide
  # There are no module streams here, so the branch is asked for as a version.
  - origin: nvidia
    branches: {rhel10: [580, 620, 595]}
    names_fit: {since: 580}
    proprietary: [cuda-drivers]
    open: [nvidia-open]
    same_version: [cuda-drivers, nvidia-open]
    fabric_manager: [nvidia-fabricmanager]
    imex: [nvidia-imex]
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

# Boards whose NVSwitches are reached through network bridges and do not show on the PCI bus. Their Fabric Manager needs
# these packages and kernel modules, and `origin` is where all of them are.
hidden_switches:
  - {capabilities: ["10.0", "10.3"], machine: x86_64, packages: [nvlsm, infiniband-diags], modules: [ib_umad], origin: nvidia,
     source: "NVIDIA, Fabric Manager User Guide; NVIDIA/gpu-driver-container"}

nvidia_url: https://developer.download.nvidia.com/compute
