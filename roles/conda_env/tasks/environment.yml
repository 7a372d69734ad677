---
- name: Lock {{ __conda_env_name }}
  gpufleet.stack.stack_lock:
    name: "{{ __conda_env_name }}"
    stack: "{{ __conda_env_plan }}"
    kernels: "{{ conda_env_kernels }}"
    installed: "{{ __conda_env_name in __gpu_plan_probe.installed | default({}) }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"
  register: __conda_env_locked

- name: Check that it can be shared
  gpufleet.stack.env_publish:
    name: "{{ __conda_env_name }}"
    group: "{{ gpufleet_group | default(omit) }}"
    modulefiles: "{{ gpufleet_modulefiles | default(omit) }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"
    check_only: true
  when:
    - gpufleet_group is defined or gpufleet_modulefiles is defined
    - __gpufleet_packing is not defined

- name: Provide the toolkit that it needs when it runs
  ansible.builtin.include_role:
    name: gpufleet.stack.{{ 'ascend_cann' if 'cann' in __conda_env_plan.pins else 'cuda_toolkit' }}
    tasks_from: "{{ 'main' if 'cann' in __conda_env_plan.pins else 'version' }}.yml"
  vars:
    cuda_toolkit_state: present
    ascend_cann_state: present
    __cuda_toolkit_version: "{{ __conda_env_plan.pins.cuda }}"
    __ascend_cann_version: "{{ __conda_env_plan.pins.cann }}"
  when: __conda_env_plan.install.toolkit is not none and __conda_env_plan.install.docker is none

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
    renew: "{{ __conda_env_renew is defined }}"
  register: __conda_env_built

- name: Provide a compiler for torch.compile and Triton
  gpufleet.stack.env_compiler:
    stack: "{{ __conda_env_plan }}"
    built: "{{ __conda_env_built }}"
    mode: "{{ gpufleet_compiler | default('auto') }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"

- name: Provide its compiled extensions
  ansible.builtin.include_tasks: extension.yml
  loop: "{{ __conda_env_locked.builds }}"
  loop_control:
    loop_var: __conda_env_build
    label: "{{ __conda_env_build.name }}"

- name: Verify the new generation, and make it live
  ansible.builtin.include_tasks: switch.yml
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
  when:
    - gpufleet_group is defined or gpufleet_modulefiles is defined or __conda_env_jupyter
    - __gpufleet_packing is not defined

- name: Build a generation for a changed extension, since jobs may use the old one
  ansible.builtin.include_tasks: environment.yml
  vars:
    __conda_env_renew: extension
  when: __conda_env_outdated is defined and __conda_env_outdated == __conda_env_built.generation
