---
- name: Probe, if that is not done
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
    tasks_from: probe.yml
  when: gpufleet_facts is not defined

- name: Plan CANN
  gpufleet.stack.select_cann:
    facts: "{{ gpufleet_facts }}"
    installers: "{{ ascend_cann_installers }}"
    version: "{{ __ascend_cann_version | default(omit) }}"
    lock_dir: "{{ gpufleet_lock_dir | default(omit) }}"
  register: __ascend_cann_planned
