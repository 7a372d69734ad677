---
argument_specs:
  main:
    short_description: Build a stack's environment from a hashed lock
    description:
      - A conda-forge Python with packages installed by uv, at C(PREFIX/envs/STACK). It needs no root and no conda.
      - Plans with the role C(gpu_plan) if the host has no plan for the stack.
    options:
      conda_env_stack:
        description: The stack to build.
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
        description: A mirror of conda-forge.
        type: str
      gpufleet_pypi_index:
        description: A mirror of PyPI.
        type: str
      gpufleet_pytorch_index:
        description: A mirror of PyTorch's index.
        type: str
      gpufleet_install_environment:
        description: Variables for the installers on the host, such as C(HTTPS_PROXY) and C(SSL_CERT_FILE).
        type: dict
