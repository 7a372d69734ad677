---
- name: Plan the driver
  ansible.builtin.import_tasks: plan_driver.yml

- name: Choose the pins
  gpufleet.stack.select_pins:
    facts: "{{ gpufleet_facts }}"
    stacks: "{{ gpufleet_stacks | default(omit) }}"
    include: "{{ __gpu_plan_earlier | select('in', __gpu_plan_earlier.values() | map(attribute='stack')) | list + gpu_plan_include }}"
    stack_files: "{{ gpufleet_stack_files | default(omit) }}"
    cann_installers: "{{ ascend_cann_installers | default(omit) }}"
    pins: "{{ gpufleet_pins | default(omit) }}"
    gpus: "{{ gpufleet_gpus | default(omit) }}"
    driver: "{{ gpufleet_driver | default(omit) }}"
    driver_plan: "{{ __gpu_plan_driver.driver_plan }}"
    installed: "{{ __gpufleet_installed | default({}) }}"
    sources: "{{ gpufleet_sources | default(omit) }}"
    lock_dir: "{{ gpufleet_lock_dir | default(omit) }}"
    hide_secrets: true
  vars:
    __gpu_plan_earlier: "{{ gpufleet_plan.stacks | default({}) }}"
  register: __gpu_plan_chosen

- name: Keep the plan for the other roles  # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    gpufleet_plan: "{{ __gpu_plan_chosen | gpufleet.stack.whole_plan }}"
  no_log: true

- name: Group by hardware class
  ansible.builtin.group_by:
    key: gpufleet_class_{{ gpufleet_plan.hardware_class }}
  changed_when: false

- name: Show the plan
  ansible.builtin.debug:
    msg: "{{ __gpu_plan_chosen.summary | join('\n') }}"
