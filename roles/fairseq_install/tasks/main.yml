---
- name: Plan, if no plan has fairseq
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
  vars:
    gpu_plan_include: [fairseq]
  when: "'fairseq' not in gpufleet_plan.stacks | default({})"

- name: Write the text of the launcher
  ansible.builtin.set_fact:
    __fairseq_install_launcher: "{{ lookup('ansible.builtin.template', 'gpufleet-fairseq-train.j2') }}"

- name: Build fairseq with its launcher
  ansible.builtin.include_role:
    name: gpufleet.stack.conda_env
  vars:
    conda_env_stack: fairseq
    conda_env_scripts:
      gpufleet-fairseq-train: "{{ __fairseq_install_launcher }}"
