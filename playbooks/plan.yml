---
- name: Probe and plan
  hosts: all
  gather_facts: false
  roles:
    - role: gpufleet.stack.gpu_plan
      vars:
        host_python_scratch: true
        __gpufleet_plan_only: true
