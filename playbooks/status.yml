---
- name: Compare each host with its plan
  hosts: all
  gather_facts: false
  tasks:
    - name: Plan, then compare
      block:
        - name: Plan
          ansible.builtin.import_role:
            name: gpufleet.stack.gpu_plan
          vars:
            host_python_scratch: true
      # A host that lost a GPU or changed its driver may have no plan any more. That is when the drift matters most.
      always:
        - name: Look for drift
          gpufleet.stack.env_status:
            facts: "{{ gpufleet_facts }}"
            plan: "{{ __gpu_plan_chosen | default({}) | gpufleet.stack.whole_plan }}"
            scripts: "{{ conda_env_scripts | default({}) }}"
            prefix: "{{ gpufleet_prefix | default(omit) }}"
          when: gpufleet_facts is defined
          register: __status

    - name: Show the drift
      ansible.builtin.debug:
        msg: "{{ __status.drift | map(attribute='message') | join('\n') or 'no drift' }}"
