---
- name: Provision hosts with NVIDIA GPUs
  hosts: all
  gather_facts: false
  vars:
    __gpufleet_class: nvidia
  tasks:
    - name: Keep the hosts of this class
      ansible.builtin.import_tasks: tasks/select_class.yml

    - name: Provide the driver
      ansible.builtin.include_role:
        name: gpufleet.stack.nvidia_driver
      when: gpufleet_plan.driver_plan.action in ['install', 'remove']

    - name: Provide the toolkits that were asked for
      ansible.builtin.include_role:
        name: gpufleet.stack.cuda_toolkit
      when: cuda_toolkit_versions is defined

    - name: Provide cuDNN, if it was asked for
      ansible.builtin.include_role:
        name: gpufleet.stack.cudnn
      when: cudnn_version is defined

    - name: Install the stacks
      ansible.builtin.import_tasks: tasks/stacks.yml

    - name: Add Apex to the stacks that ask for it
      ansible.builtin.include_role:
        name: gpufleet.stack.apex_build
      vars:
        apex_build_stack: "{{ __gpufleet_stack }}"
      loop: "{{ gpufleet_plan.stacks | list }}"
      loop_control:
        loop_var: __gpufleet_stack
      when: "'apex' in gpufleet_plan.stacks[__gpufleet_stack].extras"

    - name: Tune and verify
      ansible.builtin.import_tasks: tasks/finish.yml
