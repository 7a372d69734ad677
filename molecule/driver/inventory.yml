---
# Each host's /sys is a folder that prepare.py and the tests fill.
lab:
  vars:
    converge_limit: p40:k80
    docker_options: ["--volume={{ shared_dir }}/sys/{{ inventory_hostname }}:/sys:ro"]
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
