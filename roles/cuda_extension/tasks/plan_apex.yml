---
- name: Choose Apex's revision and extensions
  gpufleet.stack.select_apex:
    stack: "{{ gpufleet_plan.stacks[cuda_extension_env] }}"
    extensions: "{{ apex_build_extensions | default(gpufleet_plan.stacks[cuda_extension_env].install.apex) }}"
    git: "{{ apex_build_git | default(omit) }}"
    commit: "{{ apex_build_commit | default(omit) }}"
  register: __cuda_extension_apex

- name: Show the choice
  ansible.builtin.debug:
    msg: "{{ __cuda_extension_apex.summary | join('\n') }}"
