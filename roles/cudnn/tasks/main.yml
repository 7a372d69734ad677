---
- name: Plan, to learn torch's CUDA
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
    tasks_from: "{{ 'probe.yml' if cudnn_cuda is defined else 'main.yml' }}"
  when: gpufleet_plan is not defined

- name: Plan cuDNN
  gpufleet.stack.select_toolkit:
    facts: "{{ __gpu_plan_probe.ansible_facts.gpu_facts }}"
    gpus: "{{ gpufleet_gpus | default(omit) }}"
    version: "{{ cudnn_version | default('auto') }}"
    cuda: "{{ cudnn_cuda | default((gpufleet_plan.stacks.values() | first).pins.cuda) | default('none') }}"
    source: "{{ cudnn_source }}"
    archive: "{{ cudnn_archive | default(omit) }}"
    archive_sha256: "{{ cudnn_archive_sha256 | default(omit) }}"
    lock: "{{ cudnn_state == 'present' }}"
    lock_dir: "{{ gpufleet_lock_dir | default(omit) }}"
  register: __cudnn_planned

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
