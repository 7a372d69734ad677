---
- name: Finish together
  hosts: all
  gather_facts: false
  tasks:
    - name: Skip the hosts with nothing to do
      ansible.builtin.meta: end_host
      when: not __gpufleet_pending | default(false)
      tags: [always]

    - name: Verify, with the all-reduces
      ansible.builtin.include_role: {name: gpufleet.stack.gpu_verify, apply: {tags: [verify]}}
      when: gpu_verify_allreduce | default(false) | bool
      tags: [verify]

    - name: Record the run, unless tags have left a part of it out
      gpufleet.stack.host_settled:
        plan: "{{ gpufleet_plan }}"
        facts: "{{ gpufleet_facts }}"
        prefix: "{{ gpufleet_prefix | default(omit) }}"
        record: "{{ __gpufleet_compared.inputs }}"
      when:
        - __gpufleet_compared.inputs is not none and not ansible_check_mode
        - ansible_run_tags | list == ['all'] and ansible_skip_tags | length == 0

    - name: Note that the work is done, for the playbook of the next class
      ansible.builtin.set_fact:
        __gpufleet_pending: false
      tags: [always]
