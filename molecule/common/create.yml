---
- name: Start a container for each host
  hosts: lab
  gather_facts: false
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    replays: "{{ playbook_dir }}/../../tests/replay"
    ca_bundle: "{{ lookup('ansible.builtin.env', 'SSL_CERT_FILE') or '/etc/ssl/certs/ca-certificates.crt' }}"
    gpu_mounts:
      - --volume={{ replays | realpath }}/nvidia-smi:/usr/local/bin/nvidia-smi:ro
      - --volume={{ replays | realpath }}/{{ replay | default('') }}:/opt/replay:ro
    options:
      - --name={{ container }}
      - --hostname={{ inventory_hostname }}
      - --publish=127.0.0.1::22
      - --shm-size=1g
      - --volume=/home  # a volume is faster than the layered file system
      - --volume={{ work_dir }}/key.pub:/opt/key.pub:ro
      - --volume={{ shared_dir }}:{{ shared_dir }}:ro
      - --volume={{ ca_bundle }}:/etc/ssl/certs/ca-certificates.crt:ro
  tasks:
    - name: Make a key  # noqa: run-once[task]
      ansible.builtin.command:
        argv: [ssh-keygen, -q, -t, ed25519, -N, "", -f, "{{ work_dir }}/key"]
        creates: "{{ work_dir }}/key"
      run_once: true

    - name: Build the images that hosts name  # noqa: run-once[task]
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/../../tools/test_hosts.sh", "{{ item }}"]
      loop: "{{ ansible_play_hosts | map('extract', hostvars) | selectattr('image', 'defined') | map(attribute='image') | unique }}"
      changed_when: true
      run_once: true

    - name: Make the shared folders, which Docker would make as root
      ansible.builtin.file:
        path: "{{ shared_dir }}/{{ item }}"
        state: directory
        mode: "0755"
      loop: [ssh, "sys/{{ inventory_hostname }}/fs/cgroup"]

    - name: Start the container
      ansible.builtin.command:
        argv: >-
          {{ ['docker', 'run', '--detach', '--init'] + options + (gpu_mounts if replay is defined else [])
             + docker_options | default([]) + ['gpufleet-test-host:' ~ image | default('latest')] }}
      changed_when: true

    - name: Find its port
      ansible.builtin.command: docker port {{ container }} 22
      register: published
      changed_when: false

    - name: Write the SSH configuration  # noqa: run-once[task]
      ansible.builtin.copy:
        dest: "{{ work_dir }}/ssh_config"
        mode: "0600"
        content: |
          {% for host in ansible_play_hosts %}
          Host {{ host }}
            Port {{ hostvars[host].published.stdout_lines[0].split(':') | last }}
          {% endfor %}
          Host *
            HostName 127.0.0.1
            User lab
            IdentityFile {{ work_dir }}/key
            UserKnownHostsFile {{ work_dir }}/known_hosts
            StrictHostKeyChecking accept-new
            LogLevel ERROR
      run_once: true

    - name: Wait for SSH
      ansible.builtin.command:
        argv: [ssh, -F, "{{ work_dir }}/ssh_config", "{{ inventory_hostname }}", "true"]
      register: reached
      until: reached is succeeded
      retries: "{{ ssh_attempts | default(20) }}"
      delay: 1
      changed_when: false
