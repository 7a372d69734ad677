---
- name: Provide the Apex that plan_apex.yml chose, with the settings of the role apex_build
  ansible.builtin.import_tasks: main.yml
  vars:
    cuda_extension_recipe: "{{ __cuda_extension_apex.recipe }}"
    cuda_extension_state: "{{ apex_build_state | default('present') }}"
    cuda_extension_prebuilt: "{{ apex_build_prebuilt | default([]) }}"
    cuda_extension_jobs: "{{ apex_build_jobs | default(0) }}"
    cuda_extension_swap_gib: "{{ apex_build_swap_gib | default(0) }}"
    cuda_extension_swap_folder: "{{ apex_build_swap_folder | default('') }}"
