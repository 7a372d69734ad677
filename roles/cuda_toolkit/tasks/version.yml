---
- name: Plan
  ansible.builtin.import_tasks: plan_version.yml

- name: Converge the packages of CUDA {{ __cuda_toolkit_version }}
  gpufleet.stack.toolkit_packages:
    plan: "{{ __cuda_toolkit_planned.plan }}"
    state: "{{ cuda_toolkit_state }}"
  become: true
  when: __cuda_toolkit_planned.plan.source == 'packages'

- name: Converge CUDA {{ __cuda_toolkit_version }}
  gpufleet.stack.toolkit_install:
    plan: "{{ __cuda_toolkit_planned.plan }}"
    lock: "{{ __cuda_toolkit_planned.lock }}"
    sources: "{{ __cuda_toolkit_planned.sources }}"
    state: "{{ cuda_toolkit_state }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"
  register: __cuda_toolkit_installed

- name: Move the system's link
  when: cuda_toolkit_link | string == __cuda_toolkit_planned.plan.version
  become: true
  vars:
    __cuda_toolkit_home: "{{ __cuda_toolkit_planned.plan.home or __cuda_toolkit_installed.path ~ '/cuda' }}"
  block:
    - name: Look at /usr/local/cuda
      ansible.builtin.stat:
        path: /usr/local/cuda
      register: __cuda_toolkit_link

    - name: Point /usr/local/cuda at this toolkit
      ansible.builtin.file:
        path: /usr/local/cuda
        src: "{{ __cuda_toolkit_home }}"
        state: link
        follow: false
        force: "{{ ansible_check_mode }}"
      when: cuda_toolkit_state == 'present' and __cuda_toolkit_home != '/usr/local/cuda'

    - name: Remove /usr/local/cuda if it points here
      ansible.builtin.file:
        path: /usr/local/cuda
        state: absent
      when: cuda_toolkit_state == 'absent' and __cuda_toolkit_link.stat.lnk_target | default('') == __cuda_toolkit_home
