---
- name: Plan the driver
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
    tasks_from: driver.yml

- name: Refuse what no driver can do
  ansible.builtin.fail:
    msg: "refused: {{ __nvidia_driver_plan.conflicts[0].message }}. Way out: {{ __nvidia_driver_plan.conflicts[0].way_out }}."
  when: __nvidia_driver_plan.conflicts | length > 0

- name: Check the guards, and what would change
  gpufleet.stack.driver_install:
    plan: "{{ __nvidia_driver_plan }}"
    kernel: "{{ nvidia_driver_kernel | default(omit) }}"
    drained_later: "{{ nvidia_driver_drain_command | length > 0 }}"
  check_mode: true
  become: true
  register: __nvidia_driver_ahead
  changed_when: ansible_check_mode and __nvidia_driver_ahead.steps | default([]) | length > 0
  when: __nvidia_driver_plan.action in ['install', 'remove']

- name: Decide whether this host must wait its turn
  ansible.builtin.set_fact:
    nvidia_driver_reboot_required: "{{ __nvidia_driver_ahead.reboot_required | default(false) }}"
    __nvidia_driver_work: "{{ not ansible_check_mode and __nvidia_driver_ahead.steps | default([]) | length > 0 }}"
    __nvidia_driver_in_use: >-
      {{ gpufleet_facts.driver.state != 'absent' and 'repair' not in __nvidia_driver_plan }}

- name: Install or repair where that disturbs no job
  ansible.builtin.include_tasks: converge.yml
  when: __nvidia_driver_work and not __nvidia_driver_in_use

- name: Note who takes part in the rolling change
  ansible.builtin.set_fact:
    __nvidia_driver_rolling: >-
      {{ (__nvidia_driver_work and __nvidia_driver_in_use)
         or (nvidia_driver_reboot_required and nvidia_driver_reboot | bool and not ansible_check_mode) }}

- name: List those hosts
  ansible.builtin.set_fact:
    __nvidia_driver_queue: >-
      {{ ansible_play_batch | map('extract', hostvars) | selectattr('__nvidia_driver_rolling', 'defined')
         | selectattr('__nvidia_driver_rolling') | map(attribute='inventory_hostname') }}
  when: __nvidia_driver_rolling

- name: Change and reboot in batches
  ansible.builtin.include_tasks: batch.yml
  loop: "{{ __nvidia_driver_queue | batch(nvidia_driver_batch_size | int) | list if __nvidia_driver_rolling else [] }}"
  loop_control:
    loop_var: __nvidia_driver_batch
  when: inventory_hostname in __nvidia_driver_batch

- name: Report the driver
  ansible.builtin.debug:
    msg: >-
      {{ __nvidia_driver_plan.action }}: {{ __nvidia_driver_plan.reason }}{{
      '. reboot required: reboot, or set nvidia_driver_reboot, and run again' if nvidia_driver_reboot_required else '' }}
