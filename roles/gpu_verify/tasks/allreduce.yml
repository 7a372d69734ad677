---
- name: Across the GPUs and the group
  module_defaults:
    gpufleet.stack.env_allreduce:
      host: "{{ inventory_hostname }}"
      program: "{{ lookup('ansible.builtin.file', 'allreduce_worker.py') }}"
      port: "{{ gpu_verify_allreduce_port }}"
      timeout: "{{ gpu_verify_allreduce_timeout }}"
  block:
    - name: All-reduce across this host's GPUs
      gpufleet.stack.env_allreduce:
        members:
          - {name: "{{ inventory_hostname }}", address: 127.0.0.1, verification: "{{ __gpu_verify_result.verification }}"}
      register: __gpu_verify_host

    - name: Find the address that the peers reach
      ansible.builtin.include_role:
        name: gpufleet.stack.nccl_tuning
        tasks_from: plan.yml
      when: gpufleet_peers is defined

    - name: Describe this host to its peers
      ansible.builtin.set_fact:
        __gpu_verify_member:
          name: "{{ inventory_hostname }}"
          group: "{{ gpufleet_peers }}"
          address: "{{ __nccl_tuning_planned.nccl.address }}"
          verification: "{{ __gpu_verify_result.verification }}"
      when: gpufleet_peers is defined

    - name: Start the all-reduce across the group
      gpufleet.stack.env_allreduce:
        members: "{{ __gpu_verify_members }}"
      async: "{{ (gpu_verify_allreduce_timeout | int + 2) * 9 }}"
      poll: 0
      changed_when: false
      register: __gpu_verify_started
      vars:
        __gpu_verify_members: >-
          {{ ansible_play_batch | map('extract', hostvars) | selectattr('__gpu_verify_member', 'defined')
             | map(attribute='__gpu_verify_member') | selectattr('group', 'eq', gpufleet_peers) }}
      when: gpufleet_peers is defined and __gpu_verify_members | length > 1

    - name: Wait for the all-reduce across the group
      ansible.builtin.async_status:
        jid: "{{ __gpu_verify_started.ansible_job_id }}"
      register: __gpu_verify_group
      until: __gpu_verify_group.finished
      retries: "{{ (gpu_verify_allreduce_timeout | int + 2) * 5 }}"
      delay: 2
      when: __gpu_verify_started is not skipped

    - name: Show the all-reduces
      ansible.builtin.debug:
        msg: "{{ __gpu_verify_report.scope }}: {{ __gpu_verify_report.status }}; {{ __gpu_verify_report.detail }}"
      loop: "{{ [__gpu_verify_host.allreduce, __gpu_verify_group.allreduce | default(none)] | select | list }}"
      loop_control:
        loop_var: __gpu_verify_report
        label: "{{ __gpu_verify_report.scope }}"
