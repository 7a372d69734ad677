---
- name: Add Apex first
  ansible.builtin.include_role:
    name: gpufleet.stack.apex_build
  vars:
    apex_build_stack: "{{ __conda_env_name }}"
  when: >-
    __conda_env_renew | default('') == 'apex'
    or (gpufleet_plan.hardware_class == 'nvidia' and 'apex' in __conda_env_plan.extras)

- name: Verify the new generation, and switch to it
  gpufleet.stack.env_verify:
    names: ["{{ __conda_env_name }}"]
    staged: true
    generation: "{{ __conda_env_built.generation }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"
    stack_files: "{{ gpufleet_stack_files | default(omit) }}"
    probe_timeout: "{{ gpufleet_probe_timeout | default(omit) }}"
    train: "{{ gpu_verify_train | default(omit) }}"
    require_gpu: "{{ gpu_verify_require_gpu | default(omit) }}"
    timeout: "{{ gpu_verify_timeout | default(omit) }}"
