---
# Each host sees the PCI devices that prepare.py puts in its folder.
lab:
  vars:
    converge_limit: p40:k80
    docker_options:
      - --volume={{ shared_dir }}/pci/{{ inventory_hostname }}:/sys/bus/pci/devices:ro
      - --volume={{ shared_dir }}/firmware/{{ inventory_hostname }}:/sys/firmware:ro
    # The containers share this machine's kernel, which Debian has no headers for.
    nvidia_driver_kernel: "{{ lookup('ansible.builtin.file', shared_dir ~ '/kernel') }}"
    gpufleet_stacks: [{name: pytorch, pins: {torch: 1.12.1}}]
  hosts:
    p40:
    k80:
    blackwell:
      gpufleet_stacks: [pytorch]
    mixed:
    guarded:
