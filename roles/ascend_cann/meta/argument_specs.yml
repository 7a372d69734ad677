---
argument_specs:
  main:
    short_description: Install Huawei's CANN from your installers, or use the one in /usr/local/Ascend
    description:
      - Installs into C(PREFIX/toolkits), with no root. Naming the installers accepts Huawei's licence.
      - The NPU's driver and firmware are not installed.
    options:
      ascend_cann_installers:
        description: The toolkit and the kernels (or ops) of one version, under Huawei's names for them.
        type: list
        elements: dict
        default: []
        options:
          location:
            description: A path on the host, or a URL.
            type: str
            required: true
          sha256:
            description: Its checksum. A URL needs one.
            type: str
      ascend_cann_state:
        description: Whether it should be there. One that gpufleet did not install is never removed.
        type: str
        default: present
        choices: [present, absent]
      gpufleet_prefix:
        description: The host's folder. C(~/.local/share/gpufleet) if not set.
        type: str
      gpufleet_conda_channel:
        description: A mirror of conda-forge, or a list of them.
        type: raw
      gpufleet_lock_dir:
        description: The controller's lock folder.
        type: str
      gpufleet_install_environment:
        description: Variables for the installers on the host.
        type: dict
