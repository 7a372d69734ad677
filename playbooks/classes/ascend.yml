---
# The roles of a host with Ascend NPUs, in order. site.yml and ascend.yml both run this list.
- name: Tune NCCL and Gloo
  ansible.builtin.include_role: {name: gpufleet.stack.nccl_tuning, apply: {tags: [nccl]}}
  tags: [nccl]

- name: Install ColossalAI
  ansible.builtin.include_role: {name: gpufleet.stack.colossalai_install, apply: {tags: [stacks, colossalai]}}
  when: gpufleet_plan.roles.colossalai_install is defined
  tags: [stacks, colossalai]

- name: Install Transformers
  ansible.builtin.include_role: {name: gpufleet.stack.transformers_install, apply: {tags: [stacks, transformers]}}
  when: gpufleet_plan.roles.transformers_install is defined
  tags: [stacks, transformers]

- name: Install plain PyTorch and your own stacks
  ansible.builtin.include_role: {name: gpufleet.stack.conda_env, apply: {tags: [stacks, pytorch]}}
  loop: "{{ gpufleet_plan.roles.conda_env | default([]) }}"
  loop_control: {loop_var: conda_env_stack}
  tags: [stacks, pytorch]

- name: Verify what changed
  ansible.builtin.include_role: {name: gpufleet.stack.gpu_verify, apply: {tags: [verify]}}
  when: not gpu_verify_allreduce | default(false) | bool
  tags: [verify]
