---
- name: Run the scenario's prepare.py
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Prepare the shared folder and the hosts
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_DIRECTORY') }}/prepare.py"]
      environment:
        PYTHONPATH: "{{ playbook_dir }}"
      changed_when: true
