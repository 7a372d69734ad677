---
- name: Find a Python
  ansible.builtin.include_role:
    name: gpufleet.stack.host_python
  vars:
    host_python_scratch: true
  when: gpufleet_facts is not defined

- name: Verify the environments
  gpufleet.stack.env_verify:
    names: "{{ gpu_verify_stacks }}"
    stacks: "{{ omit if gpu_verify_stacks else gpufleet_stacks | default(omit) }}"
    discover: "{{ gpu_verify_stacks | length == 0 }}"
    python: "{{ gpu_verify_python | default(omit, true) }}"
    prefix: "{{ gpufleet_prefix | default(omit) }}"
    train: "{{ gpu_verify_train }}"
    stack_files: "{{ gpufleet_stack_files | default(omit) }}"
    reuse: "{{ gpu_verify_reuse }}"
    require_gpu: "{{ gpu_verify_require_gpu }}"
    timeout: "{{ gpu_verify_timeout }}"
    probe_timeout: "{{ gpufleet_probe_timeout | default(omit) }}"
  register: __gpu_verify_result

- name: Show the verification
  ansible.builtin.debug:
    msg: "{{ __gpu_verify_result.summary | join('\n') }}"
  when: __gpu_verify_result is not skipped

- name: Run the all-reduces
  ansible.builtin.include_tasks: allreduce.yml
  when: gpu_verify_allreduce | bool and __gpu_verify_result is not skipped
