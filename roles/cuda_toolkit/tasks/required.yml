---
- name: Install the CUDA toolkit that another role needs
  ansible.builtin.import_tasks: version.yml
  vars:
    cuda_toolkit_state: present
    __cuda_toolkit_version: "{{ __gpufleet_required_toolkit }}"
