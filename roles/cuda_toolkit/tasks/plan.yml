---
- name: Lock each toolkit
  ansible.builtin.include_tasks: plan_version.yml
  loop: "{{ cuda_toolkit_versions }}"
  loop_control:
    loop_var: __cuda_toolkit_version
