---
- name: Act on the generations, for `gpufleet history`, `rollback`, `gc` and `remove`
  hosts: all
  gather_facts: false
  tasks:
    - name: Find a Python
      ansible.builtin.import_tasks: tasks/find_python.yml

    - name: Act on the generations
      gpufleet.stack.env_generations:
        action: "{{ __gpufleet_generations.action }}"
        names: "{{ __gpufleet_generations.names }}"
        generation: "{{ __gpufleet_generations.to | default(omit) }}"
        with_additions: "{{ __gpufleet_generations.with_additions | default(omit) }}"
        modulefiles: "{{ gpufleet_modulefiles | default(omit) }}"
        kernels: "{{ gpufleet_jupyter_kernels | default(omit) }}"
        prefix: "{{ gpufleet_prefix | default(omit) }}"
