---
- name: Probe, if that is not done
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
    tasks_from: probe.yml
  when: gpufleet_facts is not defined

- name: Plan CUDA {{ __cuda_toolkit_version }}
  gpufleet.stack.select_toolkit:
    facts: "{{ gpufleet_facts }}"
    gpus: "{{ gpufleet_gpus | default(omit) }}"
    version: "{{ __cuda_toolkit_version }}"
    source: "{{ cuda_toolkit_source }}"
    libraries: "{{ cuda_toolkit_libraries }}"
    runfiles: "{{ cuda_toolkit_runfiles }}"
    lock: "{{ cuda_toolkit_state == 'present' }}"
    lock_dir: "{{ gpufleet_lock_dir | default(omit) }}"
  register: __cuda_toolkit_planned
