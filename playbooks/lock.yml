---
- name: Probe and plan
  ansible.builtin.import_playbook: plan.yml

# For `gpufleet lock`. As for a bundle, the roles run as ever and contact no host; nothing is downloaded either.
- name: Lock all that the hosts need
  hosts: all
  gather_facts: false
  vars:
    __gpufleet_packing: "{{ __gpufleet_draft }}"
  tasks:
    - name: Lock
      ansible.builtin.import_tasks: tasks/install.yml
