---
- name: Plan, if this playbook runs alone
  ansible.builtin.include_role:
    name: gpufleet.stack.gpu_plan
  when: gpufleet_plan is not defined

- name: Leave the other classes to their playbooks
  ansible.builtin.meta: end_host
  when: gpufleet_plan.hardware_class != __gpufleet_class
