---
- name: Remove the containers
  hosts: lab
  gather_facts: false
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Remove the container and its volume
      ansible.builtin.command: docker rm --force --volumes {{ container }}
      register: removed
      changed_when: removed.stdout | length > 0

    - name: Remove what the run left on the controller  # noqa: run-once[task]
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: ["{{ work_dir }}/locks", "{{ work_dir }}/wheels", "{{ work_dir }}/known_hosts", "{{ shared_dir }}"]
      run_once: true
