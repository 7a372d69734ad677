---
# Each host is one case. It begins with `cards` and the kernel of `metapackage`, which is an update behind unless
# `up_to_date` is set; then `history` is run on it.
lab:
  hosts:
    archive:
      image: archive
  children:
    posing:
      vars:
        image: sudo
        system: ubuntu24.04
        cards: [a100]
        metapackage: linux-generic
        nvidia_driver_kernel: 6.8.0-50-generic
        docker_options: ["--volume={{ shared_dir }}/sys/{{ inventory_hostname }}:/sys:ro"]
        gpufleet_nvidia_url: "{{ lookup('ansible.builtin.file', shared_dir ~ '/address') }}/compute"
        # With all hosts in one batch, a case that fails does not stop the others.
        nvidia_driver_batch_size: 100
      hosts:
        behind:
        held-kernel:
          history: apt-mark hold linux-generic linux-image-generic linux-headers-generic
        hwe:
          metapackage: linux-generic-hwe-24.04
          nvidia_driver_kernel: 6.14.0-27-generic
        cloud:
          metapackage: linux-virtual
        no-headers:
          metapackage: linux-image-generic
        resolute:
          image: sudo-on-debian13
          system: ubuntu26.04
          nvidia_driver_kernel: 7.0.0-14-generic
        resolute-p40:
          image: sudo-on-debian13
          system: ubuntu26.04
          cards: [p40]
          nvidia_driver_kernel: 7.0.0-14-generic
      children:
        current_ubuntu:
          vars:
            up_to_date: true
            nvidia_driver_kernel: 6.8.0-90-generic
          hosts:
            b200:
              cards: [b200, b200]
            ubuntu-nvidia:
              nvidia_driver_source: nvidia
            ubuntu-cuda:
              history: install nvidia-headless-580-server nvidia-utils-580-server nvidia-cuda-toolkit
              nvidia_driver_change: true
              nvidia_driver_source: nvidia
              nvidia_driver_branch: 595
            toolkit:
              cuda_toolkit_versions: ["12.8"]
              cuda_toolkit_source: packages
              cudnn_version: 9.10.2
              cudnn_cuda: "12.8"
              cudnn_source: packages
        current_debian:
          vars:
            system: debian12
            up_to_date: true
            metapackage: linux-image-amd64
            nvidia_driver_kernel: 6.1.0-40-amd64
          hosts:
            blackwell:
              cards: [rtx5090]
            hgx-570:
              cards: [h100, h100, nvswitch]
              nvidia_driver_branch: 570
            all-of-cuda:
              history: add_nvidia; install linux-headers-amd64 nvidia-driver-pinning-580; install cuda-12-8
              nvidia_driver_change: true
              nvidia_driver_branch: 595
            old-branch:
              history: >-
                add_nvidia; install linux-headers-amd64 nvidia-driver-pinning-580;
                install nvidia-open cuda-toolkit-12-8 nvidia-container-toolkit
              nvidia_driver_change: true
              nvidia_driver_branch: 595
