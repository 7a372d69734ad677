---
- name: Plan, if no plan has this stack
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
  vars:
    gpu_plan_include: ["{{ conda_env_stack }}"]
  when: conda_env_stack not in gpufleet_plan.stacks | default({})

- name: Lock {{ conda_env_stack }}
  gpufleet.stack.stack_lock:
    name: "{{ conda_env_stack }}"
    stack: "{{ gpufleet_plan.stacks[conda_env_stack] }}"
    conda_channel: "{{ gpufleet_conda_channel | default(omit) }}"
    pypi_index: "{{ gpufleet_pypi_index | default(omit) }}"
    pytorch_index: "{{ gpufleet_pytorch_index | default(omit) }}"
  register: __conda_env_locked

- name: Build {{ conda_env_stack }}
  gpufleet.stack.python_env:
    name: "{{ conda_env_stack }}"
    stack: "{{ gpufleet_plan.stacks[conda_env_stack] }}"
    lock: "{{ __conda_env_locked.lock }}"
    sources: "{{ __conda_env_locked.sources }}"
    patch: "{{ __conda_env_locked.patch }}"
    scripts: "{{ conda_env_scripts }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"
  environment: "{{ gpufleet_install_environment | default({}) }}"
