---
- name: Tune NCCL and Gloo
  ansible.builtin.include_role:
    name: gpufleet.stack.nccl_tuning

- name: Verify what changed
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_verify
