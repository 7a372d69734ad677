---
argument_specs:
  main:
    short_description: Build a stack's environment from a hashed lock
    description:
      - A conda-forge Python with packages installed by uv, at C(PREFIX/envs/NAME). It needs no root and no conda.
      - A generation is verified before it becomes live, with the settings of the role C(gpu_verify).
      - Plans with the role C(gpu_plan) if the host has no plan for the stack.
    options:
      conda_env_stack:
        description: A stack, for all its environments, or one environment.
        type: str
        default: pytorch
      conda_env_scripts:
        description: Further programs for the environment's C(bin), as name and text.
        type: dict
        default: {}
      gpufleet_prefix:
        description: The host's folder for environments and caches. C(~/.local/share/gpufleet) if not set.
        type: str
      gpufleet_conda_channel:
        description: A mirror of conda-forge, or a list of them.
        type: raw
      gpufleet_pypi_index:
        description: A mirror of PyPI, or a list of them.
        type: raw
      gpufleet_pytorch_index:
        description: A mirror of PyTorch's index, or a list of them.
        type: raw
      gpufleet_install_environment:
        description: Variables for the installers on the host, such as C(HTTPS_PROXY) and C(SSL_CERT_FILE).
        type: dict
      conda_env_kernels:
        description: More kernels to build ahead of time, where the stack offers a choice.
        type: list
        elements: str
        default: []
      gpufleet_prebuilt:
        description: By extension, such as C(flash-attn), the C(location) and C(sha256) of wheels to try before compiling.
        type: dict
      gpufleet_published_wheels:
        description: Whether to take the wheel that an extension's makers publish, where one fits. True if not set.
        type: bool
      gpufleet_wheel_mirrors:
        description: For those wheels, the start of a URL and what replaces it.
        type: dict
      gpufleet_wheel_cache:
        description: The controller's cache of wheels. C(~/.cache/gpufleet/wheels) if not set.
        type: str
      gpufleet_compiler:
        description: >-
          Whether environments get conda-forge's gcc for torch.compile and Triton. C(auto) brings it to new
          environments where the host's compilers will not do, C(always) to every environment, existing ones included.
        type: str
        default: auto
        choices: [auto, always, never]
      gpufleet_group:
        description: A Unix group that may use the environments.
        type: str
      gpufleet_modulefiles:
        description: A folder on Lmod's C(MODULEPATH), for a module file of each environment.
        type: str
      gpufleet_jupyter_kernels:
        description: Where the extra C(jupyter) puts its kernel. C(~/.local/share/jupyter/kernels) if not set.
        type: str
      gpufleet_stack_files:
        description: Stack files of your own, beyond those beside the inventory.
        type: list
        elements: str
      gpufleet_probe_timeout:
        description: Seconds for one call of C(nvidia-smi). 30 if not set.
        type: float
