---
- name: Stop after the first failure
  ansible.builtin.fail:
    msg: >-
      not attempted, since the rolling change failed on
      {{ __nvidia_driver_queue | difference(ansible_play_hosts) | sort | join(', ') }}; mend that host and run again
  when: __nvidia_driver_queue | difference(ansible_play_hosts) | length > 0

- name: Drain the node  # noqa: command-instead-of-shell
  ansible.builtin.shell: "{{ nvidia_driver_drain_command }}"
  delegate_to: "{{ nvidia_driver_hook_host }}"
  become: true
  changed_when: true
  when: nvidia_driver_drain_command | length > 0

- name: Change the driver
  ansible.builtin.import_tasks: converge.yml

- name: Note whether the install goes on after a reboot
  ansible.builtin.set_fact:
    __nvidia_driver_unfinished: "{{ __nvidia_driver_result.unfinished | default(false) }}"

- name: Reboot
  when: nvidia_driver_reboot_required and nvidia_driver_reboot | bool
  block:
    - name: Look for jobs that a reboot would kill
      gpufleet.stack.driver_install:
        plan: "{{ __nvidia_driver_plan }}"
        require_idle: true
      check_mode: true
      become: true
      changed_when: false

    - name: Reboot and wait for the host
      ansible.builtin.reboot:
        reboot_timeout: "{{ nvidia_driver_reboot_timeout }}"
        reboot_command: "{{ nvidia_driver_reboot_command | default(omit) }}"
        boot_time_command: "{{ nvidia_driver_boot_time_command | default(omit) }}"
      become: true

    - name: Finish an install that had to wait until nouveau was gone
      ansible.builtin.import_tasks: converge.yml
      when: __nvidia_driver_unfinished

    - name: Probe again
      gpufleet.stack.gpu_facts:
        timeout: "{{ gpufleet_probe_timeout | default(omit) }}"
        disk_path: "{{ gpufleet_prefix | default(omit) }}"
      register: __nvidia_driver_after

    - name: Require the new driver to work
      ansible.builtin.assert:
        that: >-
          __nvidia_driver_plan.action == 'remove'
          or (__nvidia_driver_now.state == 'ok' and __nvidia_driver_now.version == __nvidia_driver_now.installed.version)
        fail_msg: >-
          after the reboot the driver is {{ __nvidia_driver_now.state }}
          ({{ __nvidia_driver_now.message or __nvidia_driver_now.version }}); see `dmesg`. The node stays drained
        quiet: true
      vars:
        __nvidia_driver_now: "{{ __nvidia_driver_after.ansible_facts.gpu_facts.driver }}"

    - name: Note that the reboot is done
      ansible.builtin.set_fact:
        nvidia_driver_reboot_required: false

- name: Require the services to run, and the next kernel to have a module
  gpufleet.stack.driver_install:
    plan: "{{ __nvidia_driver_plan }}"
    kernel: "{{ nvidia_driver_kernel | default(omit) }}"
    require_working: true
  become: true
  when: __nvidia_driver_plan.action == 'install' and not nvidia_driver_reboot_required

- name: Resume the node  # noqa: command-instead-of-shell
  ansible.builtin.shell: "{{ nvidia_driver_resume_command }}"
  delegate_to: "{{ nvidia_driver_hook_host }}"
  become: true
  changed_when: true
  when: nvidia_driver_resume_command | length > 0 and not nvidia_driver_reboot_required
