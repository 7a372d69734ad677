---
- name: Probe, plan, install and verify
  ansible.builtin.import_playbook: playbooks/site.yml
