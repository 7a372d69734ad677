---
- name: Plan
  ansible.builtin.import_tasks: plan.yml

- name: Converge CANN
  gpufleet.stack.toolkit_install:
    plan: "{{ __ascend_cann_planned.plan }}"
    lock: "{{ __ascend_cann_planned.lock }}"
    sources: "{{ __ascend_cann_planned.sources }}"
    state: "{{ ascend_cann_state }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"
