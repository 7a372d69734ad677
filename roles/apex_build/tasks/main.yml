---
- name: Plan, if no plan has this stack
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
  vars:
    gpu_plan_include: ["{{ apex_build_stack }}"]
  when: apex_build_stack not in gpufleet_plan.stacks | default({})

- name: Plan Apex
  ansible.builtin.include_role: {name: gpufleet.stack.cuda_extension, tasks_from: plan_apex.yml}
  vars:
    cuda_extension_env: "{{ apex_build_stack }}"

- name: Add it to the live generation, or remove it
  ansible.builtin.include_role: {name: gpufleet.stack.cuda_extension, tasks_from: apex.yml}
  vars:
    cuda_extension_env: "{{ apex_build_stack }}"

- name: Build a generation for it, since jobs may use the Apex that it replaces
  ansible.builtin.include_role: {name: gpufleet.stack.conda_env, tasks_from: environment.yml}
  vars:
    __conda_env_name: "{{ apex_build_stack }}"
    __conda_env_add_apex: true
  when: __cuda_extension_found.needs_generation
