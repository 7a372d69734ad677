---
- name: Plan
  ansible.builtin.import_tasks: plan.yml

- name: Converge cuDNN's packages
  gpufleet.stack.toolkit_packages:
    plan: "{{ __cudnn_planned.plan }}"
    state: "{{ cudnn_state }}"
  become: true
  when: __cudnn_planned.plan.source == 'packages'

- name: Converge cuDNN
  gpufleet.stack.toolkit_install:
    plan: "{{ __cudnn_planned.plan }}"
    lock: "{{ __cudnn_planned.lock }}"
    sources: "{{ __cudnn_planned.sources }}"
    state: "{{ cudnn_state }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"
  when: __cudnn_planned.plan.source != 'packages'

- name: Report cuDNN
  ansible.builtin.debug:
    msg: cuDNN {{ __cudnn_planned.plan.version }} is {{ cudnn_state }} ({{ __cudnn_planned.plan.reason }})
