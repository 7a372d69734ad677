---
- name: Probe and plan
  hosts: all
  gather_facts: false
  tags: [always]
  tasks:
    - name: Plan, unless that is done
      ansible.builtin.include_role:
        name: gpufleet.stack.gpu_plan
      when: gpufleet_plan is not defined
