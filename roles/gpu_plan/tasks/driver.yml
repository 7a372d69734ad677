---
- name: Probe
  ansible.builtin.import_tasks: probe.yml

- name: Plan the driver
  ansible.builtin.import_tasks: plan_driver.yml
