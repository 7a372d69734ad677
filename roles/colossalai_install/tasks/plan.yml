---
- name: Lock each environment of colossalai
  ansible.builtin.include_role:
    name: gpufleet.stack.conda_env
    tasks_from: plan.yml
  vars:
    conda_env_stack: colossalai
    conda_env_kernels: "{{ colossalai_install_kernels }}"
