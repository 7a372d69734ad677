---
- name: Plan, if no plan has verl
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
  vars:
    gpu_plan_include: [verl]
  when: "'verl' not in gpufleet_plan.stacks | default({})"

- name: Write the text of the launcher
  ansible.builtin.set_fact:
    __verl_install_launcher: "{{ lookup('ansible.builtin.template', 'gpufleet-verl.j2') }}"

- name: Build verl with its launcher
  ansible.builtin.include_role:
    name: gpufleet.stack.conda_env
  vars:
    conda_env_stack: verl
    conda_env_scripts:
      gpufleet-verl: "{{ __verl_install_launcher }}"
