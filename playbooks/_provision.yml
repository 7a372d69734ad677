---
# Each play targets all hosts and sends some away. If it targeted a group, Ansible would stop the whole run once every
# host of that group had failed.
- name: Change drivers, and find the hosts with nothing to do
  hosts: all
  gather_facts: false
  vars: &drivers
    __gpufleet_driver_due: >-
      {{ gpufleet_plan.hardware_class == 'nvidia' and gpufleet_plan.driver_plan.action in ['install', 'remove'] }}
    # It disturbs no job and no reboot follows, so the host need not wait its turn.
    __gpufleet_driver_alone: >-
      {{ __gpufleet_probed_driver.state == 'absent' and not __gpufleet_probed_driver.installed
         and not nvidia_driver_reboot | default(false) | bool }}
    __gpufleet_probed_driver: "{{ __gpu_plan_probe.ansible_facts.gpu_facts.driver }}"
  tasks:
    - name: Leave the other classes to their playbooks
      ansible.builtin.meta: end_host
      when: gpufleet_plan.hardware_class != __gpufleet_class | default(gpufleet_plan.hardware_class)

    - name: Change the driver, in turn with the other hosts
      ansible.builtin.include_role:
        name: gpufleet.stack.nvidia_driver
      when: __gpufleet_driver_due and not __gpufleet_driver_alone

    - name: Compare the host with its last run
      gpufleet.stack.host_settled:
        plan: "{{ gpufleet_plan }}"
        facts: "{{ __gpu_plan_probe.ansible_facts.gpu_facts }}"
        prefix: "{{ gpufleet_prefix | default(omit) }}"
      register: __gpufleet_compared

    - name: Show that there is nothing to do
      ansible.builtin.debug:
        msg: "{{ (['nothing has changed since the last run'] + __gpufleet_compared.summary) | join('\n') }}"
      when: __gpufleet_compared.settled

- name: Install and verify, each host at its own pace
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.free
  vars: *drivers
  tasks:
    - &send_away
      name: Send away the hosts with nothing to do
      ansible.builtin.meta: end_host
      when: >-
        gpufleet_plan.hardware_class != __gpufleet_class | default(gpufleet_plan.hardware_class)
        or __gpufleet_compared.settled

    - name: Install a first driver
      ansible.builtin.include_role:
        name: gpufleet.stack.nvidia_driver
      when: __gpufleet_driver_due and __gpufleet_driver_alone

    - name: Tune NCCL and Gloo
      ansible.builtin.include_role:
        name: gpufleet.stack.nccl_tuning

    - name: Install
      ansible.builtin.import_tasks: tasks/install.yml

    - name: Verify what changed
      ansible.builtin.include_role:
        name: gpufleet.stack.gpu_verify
      when: not gpu_verify_allreduce | default(false) | bool

- name: Finish together
  hosts: all
  gather_facts: false
  tasks:
    - *send_away

    - name: Verify, with the all-reduces
      ansible.builtin.include_role:
        name: gpufleet.stack.gpu_verify
      when: gpu_verify_allreduce | default(false) | bool

    - name: Record the run
      gpufleet.stack.host_settled:
        plan: "{{ gpufleet_plan }}"
        facts: "{{ __gpu_plan_probe.ansible_facts.gpu_facts }}"
        prefix: "{{ gpufleet_prefix | default(omit) }}"
        record: "{{ __gpufleet_compared.inputs }}"
      when: __gpufleet_compared.inputs is not none and not ansible_check_mode
