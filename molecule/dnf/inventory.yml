---
# Each host is one case. It begins with `kernels`, of which the first runs, and `cards`; then `history` is run on it.
lab:
  hosts:
    archive:
      image: archive
  children:
    rocky:
      vars:
        image: dnf
        release: "9.7"
        cards: [a100]
        kernels: [5.14.0-611.20.1.el9_7]
        docker_options: ["--volume={{ shared_dir }}/sys/{{ inventory_hostname }}:/sys:ro"]
        gpufleet_nvidia_url: "{{ lookup('ansible.builtin.file', shared_dir ~ '/address') }}/compute"
        nvidia_driver_kernel: "{{ kernels[0] }}.x86_64"
        # With all hosts in one batch, a case that fails does not stop the others.
        nvidia_driver_batch_size: 100
      hosts:
        behind:
          kernels: [5.14.0-611.5.1.el9_7]
        two-kernels:
          cards: [p40]
          kernels: [5.14.0-611.5.1.el9_7, 5.14.0-611.13.1.el9_7]
        retired-kernel:
          kernels: [5.14.0-570.58.1.el9_6]
        all-of-cuda:
          history: add_nvidia; dnf -y install epel-release; dnf -y module enable nvidia-driver:550-dkms; dnf -y install cuda
          nvidia_driver_change: true
        old-branch:
          history: >-
            add_nvidia; dnf -y install epel-release; dnf -y module enable nvidia-driver:550-dkms;
            dnf -y install cuda-drivers nvidia-fabric-manager cuda-toolkit-12-4 nvidia-container-toolkit
          cards: [a100, a100, nvswitch]
          nvidia_driver_change: true
        disabled-repository:
          history: add_nvidia enabled=0
        dead-repository:
          history: add_repository gone gone skip_if_unavailable=1
        b200:
          cards: [b200, b200]
        delivered:
          history: sed -i 's|/rocky/|/unreachable/|' /etc/yum.repos.d/rocky.repo
          kernels: [5.14.0-611.5.1.el9_7]
          gpufleet_delivery: controller
          gpufleet_package_image: gpufleet-test-rocky9
          # Packs are kept in the cache, and those of an earlier run are signed with another key.
          gpufleet_cache_dir: "{{ shared_dir }}/cache"
        toolkit:
          cuda_toolkit_versions: ["12.4"]
          cuda_toolkit_source: packages
          cudnn_version: 9.10.2
          cudnn_cuda: "12.4"
          cudnn_source: packages
        el10:
          image: dnf-on-debian13
          release: "10.1"
          kernels: [6.12.0-124.8.1.el10_1]
        el10-p40:
          image: dnf-on-debian13
          release: "10.1"
          cards: [p40]
          kernels: [6.12.0-124.21.1.el10_1]
