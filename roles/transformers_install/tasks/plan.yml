---
- name: Lock each environment of transformers
  ansible.builtin.include_role:
    name: gpufleet.stack.conda_env
    tasks_from: plan.yml
  vars:
    conda_env_stack: transformers
