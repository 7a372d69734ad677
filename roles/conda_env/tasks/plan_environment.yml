---
- name: Lock {{ __conda_env_name }}
  gpufleet.stack.stack_lock:
    name: "{{ __conda_env_name }}"
    stack: "{{ __conda_env_plan }}"
    kernels: "{{ conda_env_kernels }}"
    installed: "{{ __conda_env_name in __gpufleet_installed | default({}) }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"
  register: __conda_env_locked

- name: Plan Apex
  ansible.builtin.include_role: {name: gpufleet.stack.cuda_extension, tasks_from: plan_apex.yml}
  vars:
    cuda_extension_env: "{{ __conda_env_name }}"
  when: __conda_env_has_apex

- name: Lock the sources of its extensions
  gpufleet.stack.select_extensions:
    stack: "{{ __conda_env_plan }}"
    recipes: "{{ __conda_env_locked.builds + ([__cuda_extension_apex.recipe] if __conda_env_has_apex else []) }}"
    prebuilt: "{{ gpufleet_prebuilt | default({}) | combine({'apex': apex_build_prebuilt | default([])}) }}"
    cache_dir: "{{ gpufleet_wheel_cache | default(omit) }}"
  register: __conda_env_extensions
  when: __conda_env_locked.builds | length > 0 or __conda_env_has_apex
