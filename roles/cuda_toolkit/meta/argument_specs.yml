---
argument_specs:
  main:
    short_description: Install CUDA toolkits side by side, each with a compiler that it accepts
    description:
      - Installs into C(PREFIX/toolkits/cuda-X.Y). It never installs a driver, and does nothing unless a version
        is asked for.
    options:
      cuda_toolkit_versions:
        description: Versions from 10.1 on. C(apex_build) adds torch's own when it must compile.
        type: list
        elements: str
        default: []
      cuda_toolkit_state:
        description: Whether they should be there.
        type: str
        default: present
        choices:
          - present
          - absent
      cuda_toolkit_source:
        description: C(auto) takes a toolkit on the host, else your runfile, else conda-forge, else NVIDIA's archives.
        type: str
        default: auto
        choices:
          - auto
          - conda-forge
          - redist
          - packages
          - runfile
      cuda_toolkit_libraries:
        description: Include cuBLAS and the other libraries whose headers torch needs.
        type: bool
        default: true
      cuda_toolkit_runfiles:
        description: NVIDIA's installers.
        type: list
        elements: dict
        default: []
        options:
          version:
            description: Its version.
            type: str
            required: true
          location:
            description: A path on the host, or a URL.
            type: str
            required: true
          sha256:
            description: Its checksum. A URL needs one.
            type: str
      cuda_toolkit_link:
        description: The version that C(/usr/local/cuda) should point at. It needs root. Empty leaves the link alone.
        type: str
        default: ""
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
      gpufleet_conda_channel:
        description: A mirror of conda-forge, or a list of them.
        type: raw
