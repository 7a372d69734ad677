---
- name: Install plain PyTorch
  ansible.builtin.include_role:
    name: gpufleet.stack.conda_env
  when: "'pytorch' in gpufleet_plan.stacks"

- name: Install verl
  ansible.builtin.include_role:
    name: gpufleet.stack.verl_install
  when: "'verl' in gpufleet_plan.stacks"

- name: Install fairseq
  ansible.builtin.include_role:
    name: gpufleet.stack.fairseq_install
  when: "'fairseq' in gpufleet_plan.stacks"
