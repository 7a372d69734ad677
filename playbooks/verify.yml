---
- name: Verify every environment afresh
  hosts: all
  gather_facts: false
  roles:
    - role: gpufleet.stack.gpu_verify
      gpu_verify_reuse: false
      gpu_verify_allreduce: true
