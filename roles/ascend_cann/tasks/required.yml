---
- name: Install the CANN that another role needs
  ansible.builtin.import_tasks: main.yml
  vars:
    ascend_cann_state: present
    __ascend_cann_version: "{{ __gpufleet_required_toolkit }}"
