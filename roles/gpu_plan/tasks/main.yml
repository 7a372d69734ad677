---
- name: Probe
  ansible.builtin.import_tasks: probe.yml

- name: Plan
  ansible.builtin.import_tasks: plan.yml
