---
- name: Provide the wheel
  module_defaults:
    gpufleet.stack.cuda_wheel:
      name: "{{ __conda_env_build.name }}"
      env: "{{ __conda_env_name }}"
      stack: "{{ __conda_env_plan }}"
      source: "{{ __conda_env_build.source }}"
      patch: "{{ __conda_env_build.patch }}"
      modules: "{{ __conda_env_build.modules }}"
      variables: "{{ __conda_env_build.variables }}"
      includes: "{{ __conda_env_build.includes }}"
      mib_per_job: "{{ __conda_env_build.mib_per_job }}"
      cache_dir: "{{ gpufleet_wheel_cache | default(omit) }}"
      prefix: "{{ gpufleet_prefix | default(omit) }}"
  block:
    - name: Install from a wheel that exists, {{ __conda_env_build.name }}
      gpufleet.stack.cuda_wheel:
        prebuilt: "{{ gpufleet_prebuilt[__conda_env_build.name] | default([]) }}"
        compile: false
        in_place: false
      register: __conda_env_found

    - name: Provide torch's toolkit
      ansible.builtin.include_role:
        name: gpufleet.stack.cuda_toolkit
        tasks_from: version.yml
      vars:
        cuda_toolkit_state: present
        __cuda_toolkit_version: "{{ __conda_env_plan.pins.cuda }}"
      when: __conda_env_found.needs_compile

    - name: Compile {{ __conda_env_build.name }}
      gpufleet.stack.cuda_wheel:
        compile: true
      when: __conda_env_found.needs_compile

- name: Note that the live generation has another build of it
  ansible.builtin.set_fact:
    __conda_env_outdated: "{{ __conda_env_built.generation }}"
  when: __conda_env_found.needs_generation and __conda_env_renew is not defined
