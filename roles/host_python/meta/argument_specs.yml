---
argument_specs:
  main:
    short_description: Give a host a Python that Ansible accepts, without touching the system's
    description:
      - For CentOS 7, Ubuntu 18.04, Rocky 8 and hosts with no Python at all. The other roles call it.
      - It looks for no Python where C(ansible_python_interpreter) is set. Otherwise it sets that when it has to.
      - It sets Ansible's connection variables for an account that has csh, tcsh or fish as its login shell, a start-up
        file that prints, or a home or C(/tmp) that is full or read-only. Variables that you have set stay.
    options:
      host_python_scratch:
        description: Leave the prefix alone, and put a Python that is needed into C(~/.ansible/tmp/gpufleet).
        type: bool
        default: false
      gpufleet_prefix:
        description: The host's folder. C(~/.local/share/gpufleet) if not set.
        type: str
      gpufleet_conda_channel:
        description: A mirror of conda-forge, or a list of them.
        type: raw
      gpufleet_lock_dir:
        description: The controller's lock folder.
        type: str
