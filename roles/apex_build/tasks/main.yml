---
- name: Plan, if no plan has this stack
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
  vars:
    gpu_plan_include: ["{{ apex_build_stack }}"]
  when: apex_build_stack not in gpufleet_plan.stacks | default({})

- name: Choose Apex's revision and extensions
  gpufleet.stack.select_apex:
    stack: "{{ gpufleet_plan.stacks[apex_build_stack] }}"
    extensions: "{{ apex_build_extensions | default(gpufleet_plan.stacks[apex_build_stack].install.apex) }}"
    git: "{{ apex_build_git | default(omit) }}"
    commit: "{{ apex_build_commit | default(omit) }}"
  register: __apex_build_planned

- name: Show the choice
  ansible.builtin.debug:
    msg: "{{ __apex_build_planned.summary | join('\n') }}"

- name: Provide the wheel
  module_defaults:
    gpufleet.stack.cuda_wheel:
      name: apex
      env: "{{ apex_build_stack }}"
      stack: "{{ gpufleet_plan.stacks[apex_build_stack] }}"
      state: "{{ apex_build_state }}"
      source: "{{ __apex_build_planned.source }}"
      switches: "{{ __apex_build_planned.switches }}"
      modules: "{{ __apex_build_planned.modules }}"
      jobs: "{{ apex_build_jobs }}"
      cache_dir: "{{ gpufleet_wheel_cache | default(omit) }}"
      prefix: "{{ gpufleet_prefix | default(omit) }}"
    gpufleet.stack.build_swap:
      folder: "{{ apex_build_swap_folder | default(omit) }}"
  block:
    - name: Install Apex from a wheel that exists
      gpufleet.stack.cuda_wheel:
        prebuilt: "{{ apex_build_prebuilt }}"
        compile: false
        in_place: false
      register: __apex_build_found

    - name: Provide torch's toolkit
      ansible.builtin.include_role:
        name: gpufleet.stack.cuda_toolkit
        tasks_from: version.yml
      vars:
        cuda_toolkit_state: present
        __cuda_toolkit_version: "{{ gpufleet_plan.stacks[apex_build_stack].pins.cuda }}"
      when: __apex_build_found.needs_compile | default(false)

    - name: Add temporary swap
      gpufleet.stack.build_swap:
        size_gib: "{{ apex_build_swap_gib }}"
      become: true
      when: __apex_build_found.needs_compile | default(false) and apex_build_swap_gib | int > 0 and __gpufleet_packing is not defined

    - name: Compile Apex, unless another host is doing so
      gpufleet.stack.cuda_wheel:
        compile: true
      when: __apex_build_found.needs_compile | default(false)
  always:
    - name: Remove the temporary swap
      gpufleet.stack.build_swap:
        size_gib: 0
      become: true
      when: apex_build_swap_gib | int > 0 and __gpufleet_packing is not defined

- name: Note the environment
  ansible.builtin.set_fact:
    __apex_build_outdated: "{{ apex_build_stack }}"
  register: __apex_build_noted
  when: __apex_build_found.needs_generation and __conda_env_renew is not defined

- name: Build a generation for it, since jobs may use the Apex that it replaces
  ansible.builtin.include_role:
    name: gpufleet.stack.conda_env
    tasks_from: environment.yml
  vars:
    __conda_env_name: "{{ __apex_build_outdated }}"
    __conda_env_plan: "{{ gpufleet_plan.stacks[__apex_build_outdated] }}"
    __conda_env_renew: apex
  when: __apex_build_noted is not skipped
