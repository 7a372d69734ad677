---
- name: Provision hosts with NVIDIA GPUs
  hosts: all
  gather_facts: false
  vars:
    __gpufleet_class: nvidia
  tasks:
    - name: Keep the hosts of this class
      ansible.builtin.import_tasks: tasks/select_class.yml

    - name: Install and verify the stacks
      ansible.builtin.import_tasks: tasks/stacks.yml
