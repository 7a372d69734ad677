---
- name: Install or remove the driver
  gpufleet.stack.driver_install:
    plan: "{{ __nvidia_driver_plan }}"
    kernel: "{{ nvidia_driver_kernel | default(omit) }}"
  become: true
  register: __nvidia_driver_result

- name: Note whether it needs a reboot
  ansible.builtin.set_fact:
    nvidia_driver_reboot_required: "{{ __nvidia_driver_result.reboot_required }}"
