---
- name: Probe and plan
  hosts: all
  gather_facts: false
  roles:
    - gpufleet.stack.gpu_plan
