---
argument_specs:
  main:
    short_description: Set what NCCL would get wrong on this host, and nothing else
    description:
      - Writes C(PREFIX/etc/nccl.conf), which every gpufleet environment's Python reads at its start.
    options:
      nccl_tuning_state:
        description: Whether the settings should be there.
        type: str
        default: present
        choices:
          - present
          - absent
      nccl_tuning_profile:
        description: C(auto) if not set, which is conservative on kernels before 5.5.
        type: str
        choices:
          - auto
          - default
          - conservative
      nccl_tuning_settings:
        description: Your own values. They win, and null unsets.
        type: dict
      nccl_tuning_system:
        description: Also write C(/etc/nccl.conf), and lift the memlock limit where RDMA is used. It needs root.
        type: bool
        default: false
      gpufleet_peers:
        description: The inventory group that this host trains with.
        type: str
