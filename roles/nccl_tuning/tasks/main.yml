---
- name: Plan
  ansible.builtin.import_tasks: plan.yml

- name: Show NCCL's settings
  ansible.builtin.debug:
    msg: "{{ __nccl_tuning_planned.summary | join('\n') }}"

- name: Write them for gpufleet's environments
  ansible.builtin.blockinfile:
    path: "{{ __nccl_tuning_disk.path }}/etc/nccl{{ __nccl_tuning_disk.suffix }}.conf"
    block: "{{ __nccl_tuning_planned.text }}"
    marker: "# {mark} gpufleet"
    state: "{{ 'present' if nccl_tuning_state == 'present' and __nccl_tuning_planned.text else 'absent' }}"
    insertbefore: BOF
    create: "{{ nccl_tuning_state == 'present' and __nccl_tuning_planned.text | length > 0 }}"
    mode: "0644"
  vars:
    __nccl_tuning_disk: "{{ gpufleet_facts.disk }}"
  register: __nccl_tuning_written
  failed_when: __nccl_tuning_written is failed and __nccl_tuning_written.rc | default(0) != 257  # 257: no such file

- name: Write them for the whole system
  become: true
  when: nccl_tuning_system | bool
  block:
    - name: Look for /etc/nccl.conf, whose mode is its owner's choice
      ansible.builtin.stat:
        path: /etc/nccl.conf
      register: __nccl_tuning_system_file

    - name: Write /etc/nccl.conf, below your own lines, since NCCL takes the first value
      ansible.builtin.blockinfile:
        path: /etc/nccl.conf
        block: "{{ __nccl_tuning_planned.text }}"
        marker: "# {mark} gpufleet"
        state: "{{ nccl_tuning_state }}"
        create: true
        mode: "{{ omit if __nccl_tuning_system_file.stat.exists else '0644' }}"
      when: nccl_tuning_state == 'present' or __nccl_tuning_system_file.stat.exists

    - name: Lift the limit on locked memory, for RDMA
      ansible.builtin.copy:
        dest: /etc/security/limits.d/gpufleet-memlock.conf
        content: "* - memlock unlimited\nroot - memlock unlimited\n"
        mode: "0644"
      when: nccl_tuning_state == 'present' and __nccl_tuning_planned.nccl.uses_rdma

    - name: Restore the limit on locked memory
      ansible.builtin.file:
        path: /etc/security/limits.d/gpufleet-memlock.conf
        state: absent
      when: nccl_tuning_state == 'absent'
