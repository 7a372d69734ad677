---
- name: Probe and plan
  ansible.builtin.import_playbook: plan.yml

- name: Lock all that the hosts need, for `gpufleet lock`
  hosts: all
  gather_facts: false
  tasks:
    - name: Lock
      ansible.builtin.import_tasks: tasks/lock_all.yml
