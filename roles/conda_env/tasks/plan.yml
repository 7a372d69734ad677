---
- name: Lock each environment
  ansible.builtin.include_tasks: lock_environment.yml
  loop: "{{ gpufleet_plan.stacks | list }}"
  loop_control:
    loop_var: __conda_env_name
  when: conda_env_stack in [__conda_env_name, __conda_env_plan.stack]
