---
- name: Probe, if that is not done
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
    tasks_from: probe.yml
  when: __gpu_plan_probe is not defined

- name: Plan CANN
  gpufleet.stack.select_cann:
    facts: "{{ __gpu_plan_probe.ansible_facts.gpu_facts }}"
    installers: "{{ ascend_cann_installers }}"
    version: "{{ __ascend_cann_version | default(omit) }}"
    lock_dir: "{{ gpufleet_lock_dir | default(omit) }}"
  register: __ascend_cann_planned

- name: Converge CANN
  gpufleet.stack.toolkit_install:
    plan: "{{ __ascend_cann_planned.plan }}"
    lock: "{{ __ascend_cann_planned.lock }}"
    sources: "{{ __ascend_cann_planned.sources }}"
    state: "{{ ascend_cann_state }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"
