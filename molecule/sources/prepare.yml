---
- name: Make git repositories from the published sources
  hosts: git
  gather_facts: false
  tasks:
    - name: Run make_repositories.py
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ playbook_dir }}/make_repositories.py", "{{ repositories }}"]
      delegate_to: localhost
      changed_when: true
