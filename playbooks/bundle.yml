---
# For `gpufleet bundle`. It contacts no host, and each step puts the files that it locks into the bundle.
- name: Gather all that the hosts need
  hosts: all
  gather_facts: false
  tasks:
    - name: Assume the facts
      gpufleet.stack.assume_facts:
        gpus: "{{ gpufleet_gpus | default(omit) }}"
        driver: "{{ gpufleet_driver | default(omit) }}"
        os: "{{ gpufleet_os | default(omit) }}"
        machine: "{{ gpufleet_machine | default(omit) }}"
      register: __bundle_assumed

    - name: Keep them for the roles
      ansible.builtin.set_fact:
        gpufleet_facts: "{{ __bundle_assumed.facts }}"

    - name: Plan
      ansible.builtin.include_role: {name: gpufleet.stack.gpu_plan, tasks_from: plan.yml}

    - name: Gather a Python and the driver
      gpufleet.stack.bundle_add:
        driver_plan: "{{ gpufleet_plan.driver_plan if gpufleet_plan.hardware_class == 'nvidia' else omit }}"
        kernel: "{{ nvidia_driver_kernel | default(omit) }}"

    - name: Gather the rest
      ansible.builtin.import_tasks: tasks/lock_all.yml

    - name: Gather gpufleet's own dependencies  # noqa: run-once[task]
      gpufleet.stack.bundle_self:
        request: "{{ __gpufleet_own }}"
      run_once: true
