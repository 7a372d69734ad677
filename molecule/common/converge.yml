---
- name: Run site.yml as a user would, from the checkout
  hosts: localhost
  gather_facts: false
  vars:
    inventory: "{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_DIRECTORY') }}/inventory.yml"
    command: [env, -u, ANSIBLE_CONFIG, ANSIBLE_NOCOLOR=1, ansible-playbook, site.yml]
  tasks:
    - name: Run ansible-playbook
      ansible.builtin.command:
        argv: "{{ command + ['-i', inventory, '-l', hostvars[groups.lab[0]].converge_limit] }}"
        chdir: "{{ playbook_dir }}/../.."
      register: site
      changed_when: site.stdout is search('changed=[1-9]')
      failed_when: false

    - name: Show its output
      ansible.builtin.debug:
        var: site.stdout_lines + site.stderr_lines

    - name: Require that it ran and succeeded
      ansible.builtin.assert:
        that: [site.rc == 0, "site.stdout is search('ok=[1-9]')"]
