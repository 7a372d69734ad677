---
- name: Plan, to learn torch's CUDA
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
    tasks_from: "{{ 'probe.yml' if cudnn_cuda is defined else 'main.yml' }}"
  when: gpufleet_plan is not defined

- name: Plan cuDNN
  gpufleet.stack.select_toolkit:
    facts: "{{ gpufleet_facts }}"
    gpus: "{{ gpufleet_gpus | default(omit) }}"
    version: "{{ cudnn_version | default('auto') }}"
    cuda: "{{ cudnn_cuda | default((gpufleet_plan.stacks.values() | first).pins.cuda) | default('none') }}"
    source: "{{ cudnn_source }}"
    archive: "{{ cudnn_archive | default(omit) }}"
    archive_sha256: "{{ cudnn_archive_sha256 | default(omit) }}"
    lock: "{{ cudnn_state == 'present' }}"
    lock_dir: "{{ gpufleet_lock_dir | default(omit) }}"
  register: __cudnn_planned
