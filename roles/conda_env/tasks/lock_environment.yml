---
- name: Plan
  ansible.builtin.import_tasks: plan_environment.yml

- name: Lock the toolkit that it needs when it runs
  ansible.builtin.include_role:
    name: gpufleet.stack.{{ __conda_env_locked.toolkit.role }}
    tasks_from: plan_required.yml
  vars:
    __gpufleet_required_toolkit: "{{ __conda_env_locked.toolkit.version }}"
  when: __conda_env_locked.toolkit is not none

- name: Lock the toolkit that its extensions are compiled with
  ansible.builtin.include_role: {name: gpufleet.stack.cuda_toolkit, tasks_from: plan_required.yml}
  vars:
    __gpufleet_required_toolkit: "{{ __conda_env_plan.pins.cuda }}"
  when: __conda_env_extensions.needs_compile | default(false)
