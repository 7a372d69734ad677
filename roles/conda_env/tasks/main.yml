---
- name: Plan, if no plan has this stack
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
  vars:
    gpu_plan_include: ["{{ conda_env_stack }}"]
  when:
    - conda_env_stack not in gpufleet_plan.stacks | default({})
    - conda_env_stack not in (gpufleet_plan.stacks | default({})).values() | map(attribute='stack')

- name: Converge each environment
  ansible.builtin.include_tasks: environment.yml
  loop: "{{ gpufleet_plan.stacks | list }}"
  loop_control:
    loop_var: __conda_env_name
  when: conda_env_stack in [__conda_env_name, __conda_env_plan.stack]
