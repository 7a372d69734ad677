---
- name: Probe, if that is not done
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
    tasks_from: probe.yml
  when: gpufleet_facts is not defined

- name: Probe the peers outside this run
  gpufleet.stack.gpu_facts:
  delegate_to: "{{ __nccl_tuning_peer }}"
  delegate_facts: true
  ignore_unreachable: true
  loop: "{{ groups[gpufleet_peers | default('')] | default([]) | difference(ansible_play_batch) }}"
  loop_control:
    loop_var: __nccl_tuning_peer
  when: hostvars[__nccl_tuning_peer].ansible_facts.gpu_facts is not defined

- name: Derive NCCL's settings
  gpufleet.stack.select_nccl:
    facts: "{{ gpufleet_facts }}"
    group: "{{ gpufleet_peers | default(omit) }}"
    profile: "{{ nccl_tuning_profile | default(omit) }}"
    settings: "{{ nccl_tuning_settings | default(omit) }}"
  register: __nccl_tuning_planned
