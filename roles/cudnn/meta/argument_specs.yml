---
argument_specs:
  main:
    short_description: Install the cuDNN that fits a toolkit and the GPUs
    description:
      - Installs into C(PREFIX/toolkits/cudnn-VERSION-cudaX), for your own programs. torch keeps the cuDNN that
        it brings.
    options:
      cudnn_version:
        description: C(auto) if not set. C(site.yml) runs this role only where it is set.
        type: str
      cudnn_cuda:
        description: The toolkit's version. If not set, the CUDA of the first planned stack.
        type: str
      cudnn_state:
        description: Whether it should be there.
        type: str
        default: present
        choices:
          - present
          - absent
      cudnn_source:
        description: C(auto) is your archive if you name one, else NVIDIA's.
        type: str
        default: auto
        choices:
          - auto
          - archive
          - redist
          - packages
      cudnn_archive:
        description: A path on the host, or a URL.
        type: str
      cudnn_archive_sha256:
        description: Its checksum. A URL needs one.
        type: str
      gpufleet_prefix:
        description: The host's folder. C(~/.local/share/gpufleet) if not set.
        type: str
      gpufleet_gpus:
        description: GPUs to plan for in place of the probed ones.
        type: list
        elements: str
      gpufleet_install_environment:
        description: Variables for the installers on the host.
        type: dict
      gpufleet_nvidia_url:
        description: A mirror of NVIDIA's C(compute) folder, or a list of them.
        type: raw
      gpufleet_lock_dir:
        description: The controller's lock folder.
        type: str
