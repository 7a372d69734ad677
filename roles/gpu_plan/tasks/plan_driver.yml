---
- name: Choose the driver
  gpufleet.stack.select_driver:
    facts: "{{ gpufleet_facts }}"
    gpus: "{{ gpufleet_gpus | default(omit) }}"
    state: "{{ nvidia_driver_state | default(omit) }}"
    change: "{{ nvidia_driver_change | default(omit) }}"
    source: "{{ nvidia_driver_source | default(omit) }}"
    branch: "{{ nvidia_driver_branch | default(omit) }}"
    kernel_module: "{{ nvidia_driver_kernel_module | default(omit) }}"
    fabric_manager: "{{ nvidia_driver_fabric_manager | default(omit) }}"
    runfile: "{{ nvidia_driver_runfile | default(omit) }}"
    runfile_sha256: "{{ nvidia_driver_runfile_sha256 | default(omit) }}"
    update: "{{ nvidia_driver_update | default(omit) }}"
    peermem: "{{ nvidia_driver_peermem | default(omit) }}"
    imex: "{{ nvidia_driver_imex | default(omit) }}"
    reboot: "{{ nvidia_driver_reboot | default(omit) }}"
  register: __gpu_plan_driver
