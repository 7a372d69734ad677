---
argument_specs:
  main:
    short_description: Keep, install, change or remove the NVIDIA driver
    description:
      - Keeps a driver that is there, and installs one only where there is a GPU and none. It needs root only then,
        and to repair its own driver when a kernel lacks the module or a service has failed.
      - Sets C(nvidia_driver_reboot_required).
    options:
      nvidia_driver_state:
        description: C(present) if not set. C(ignore) leaves the driver to you.
        type: str
        choices:
          - present
          - absent
          - ignore
      nvidia_driver_change:
        description: Allow replacing, repairing or removing a driver that is there, and installing one for declared
          GPUs.
        type: bool
      nvidia_driver_update:
        description: Move a driver that gpufleet installed to the newest release of its branch in the host's package
          lists.
        type: bool
      nvidia_driver_source:
        description: C(auto) if not set, which is the distribution where it has a fitting driver, else NVIDIA's
          repository.
        type: str
        choices:
          - auto
          - distribution
          - nvidia
          - runfile
      nvidia_driver_branch:
        description: The branch. The solver chooses if not set.
        type: int
      nvidia_driver_kernel_module:
        description: C(auto) if not set.
        type: str
        choices:
          - auto
          - open
          - proprietary
      nvidia_driver_fabric_manager:
        description: Overrides the detection of NVSwitches.
        type: bool
      nvidia_driver_peermem:
        description: Load C(nvidia-peermem) now and at each boot, for GPUDirect RDMA with DOCA-OFED or MLNX_OFED.
        type: bool
      nvidia_driver_imex:
        description: Install IMEX at the driver's version, for NVLink between hosts. You configure and start it.
        type: bool
      nvidia_driver_runfile:
        description: A URL or a path on the host, under NVIDIA's own file name.
        type: str
      nvidia_driver_runfile_sha256:
        description: Its checksum. A URL needs one.
        type: str
      nvidia_driver_kernel:
        description: The kernel to build for in place of the running one, as when making an image.
        type: str
      nvidia_driver_reboot:
        description: Allow a reboot where the new driver needs one.
        type: bool
        default: false
      nvidia_driver_batch_size:
        description: Hosts that are changed and rebooted at a time. Give all hosts one value.
        type: int
        default: 1
      nvidia_driver_drain_command:
        description: A shell command that returns when the node has no jobs.
        type: str
        default: ""
      nvidia_driver_resume_command:
        description: A shell command that runs once the new driver works.
        type: str
        default: ""
      nvidia_driver_hook_host:
        description: Where those two commands run, as root. The node itself by default.
        type: str
      nvidia_driver_reboot_timeout:
        description: Seconds to wait for the host.
        type: int
        default: 1200
      nvidia_driver_reboot_command:
        description: As C(reboot_command) of M(ansible.builtin.reboot).
        type: str
      nvidia_driver_boot_time_command:
        description: As its C(boot_time_command).
        type: str
      gpufleet_prefix:
        description: The host's folder. C(~/.local/share/gpufleet) if not set.
        type: str
      gpufleet_install_environment:
        description: Variables for the installers on the host.
        type: dict
      gpufleet_nvidia_url:
        description: A mirror of NVIDIA's C(compute) folder, or a list of them.
        type: raw
      gpufleet_probe_timeout:
        description: Seconds for one call of C(nvidia-smi).
        type: float
