---
- name: Plan
  ansible.builtin.import_tasks: plan_environment.yml

- name: Check that it can be shared
  gpufleet.stack.env_publish:
    name: "{{ __conda_env_name }}"
    group: "{{ gpufleet_group | default(omit) }}"
    modulefiles: "{{ gpufleet_modulefiles | default(omit) }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"
    check_only: true
  when: gpufleet_group is defined or gpufleet_modulefiles is defined

- name: Provide the toolkit that it needs when it runs
  ansible.builtin.include_role:
    name: gpufleet.stack.{{ __conda_env_locked.toolkit.role }}
    tasks_from: required.yml
  vars:
    __gpufleet_required_toolkit: "{{ __conda_env_locked.toolkit.version }}"
  when: __conda_env_locked.toolkit is not none

- name: Build {{ __conda_env_name }}
  gpufleet.stack.python_env:
    name: "{{ __conda_env_name }}"
    stack: "{{ __conda_env_plan }}"
    lock: "{{ __conda_env_locked.lock }}"
    sources: "{{ __conda_env_locked.sources }}"
    patch: "{{ __conda_env_locked.patch }}"
    scripts: "{{ conda_env_scripts }}"
    files: "{{ __conda_env_locked.files }}"
    dockerfile: "{{ __conda_env_locked.export.text }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"
    gpus: "{{ gpufleet_plan.gpus | default([]) }}"
    stage: true
    extensions: "{{ __conda_env_extensions.cache_keys | default({}) }}"
  register: __conda_env_built

- name: Provide a compiler for torch.compile and Triton
  gpufleet.stack.env_compiler:
    stack: "{{ __conda_env_plan }}"
    built: "{{ __conda_env_built }}"
    mode: "{{ gpufleet_compiler | default('auto') }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"

- name: Provide its compiled extensions
  ansible.builtin.include_role: {name: gpufleet.stack.cuda_extension}
  vars:
    cuda_extension_env: "{{ __conda_env_name }}"
    cuda_extension_state: present
    cuda_extension_prebuilt: "{{ __conda_env_extensions.prebuilt[cuda_extension_recipe.name] }}"
  loop: "{{ __conda_env_locked.builds }}"
  loop_control:
    loop_var: cuda_extension_recipe
    label: "{{ cuda_extension_recipe.name }}"

- name: Provide Apex
  ansible.builtin.include_role: {name: gpufleet.stack.cuda_extension, tasks_from: apex.yml}
  vars:
    cuda_extension_env: "{{ __conda_env_name }}"
  when: __conda_env_has_apex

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
  when: __conda_env_built.staged | default(false)

- name: Publish {{ __conda_env_name }}
  gpufleet.stack.env_publish:
    name: "{{ __conda_env_name }}"
    group: "{{ gpufleet_group | default(omit) }}"
    modulefiles: "{{ gpufleet_modulefiles | default(omit) }}"
    kernels: "{{ gpufleet_jupyter_kernels | default('~/.local/share/jupyter/kernels') if __conda_env_jupyter else omit }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"
  vars:
    __conda_env_jupyter: "{{ 'jupyter' in __conda_env_plan.extras }}"
  when: gpufleet_group is defined or gpufleet_modulefiles is defined or __conda_env_jupyter
