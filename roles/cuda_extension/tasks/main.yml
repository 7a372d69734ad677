---
- name: Provide the wheel
  module_defaults:
    gpufleet.stack.cuda_wheel:
      name: "{{ cuda_extension_recipe.name }}"
      env: "{{ cuda_extension_env }}"
      stack: "{{ gpufleet_plan.stacks[cuda_extension_env] }}"
      state: "{{ cuda_extension_state }}"
      source: "{{ cuda_extension_recipe.source }}"
      modules: "{{ cuda_extension_recipe.modules }}"
      imports: "{{ cuda_extension_recipe.imports | default(omit) }}"
      subdirectory: "{{ cuda_extension_recipe.subdirectory | default(omit) }}"
      submodules: "{{ cuda_extension_recipe.submodules | default(omit) }}"
      gpu_code: "{{ cuda_extension_recipe.gpu_code | default(omit) }}"
      parallel: "{{ cuda_extension_recipe.parallel | default(omit) }}"
      show_gpu: "{{ cuda_extension_recipe.show_gpu | default(omit) }}"
      switches: "{{ cuda_extension_recipe.switches | default(omit) }}"
      variables: "{{ cuda_extension_recipe.variables | default(omit) }}"
      includes: "{{ cuda_extension_recipe.includes | default(omit) }}"
      patch: "{{ cuda_extension_recipe.patch | default(omit) }}"
      mib_per_job: "{{ cuda_extension_recipe.mib_per_job | default(omit) }}"
      jobs: "{{ cuda_extension_jobs }}"
      cache_dir: "{{ gpufleet_wheel_cache | default(omit) }}"
      prefix: "{{ gpufleet_prefix | default(omit) }}"
    gpufleet.stack.build_swap:
      folder: "{{ cuda_extension_swap_folder | default(omit, true) }}"
  block:
    - name: Install from a wheel that exists, {{ cuda_extension_recipe.name }}
      gpufleet.stack.cuda_wheel:
        prebuilt: "{{ cuda_extension_prebuilt }}"
        compile: false
        in_place: false
      register: __cuda_extension_found

    - name: Provide torch's toolkit
      ansible.builtin.include_role: {name: gpufleet.stack.cuda_toolkit, tasks_from: required.yml}
      vars:
        __gpufleet_required_toolkit: "{{ gpufleet_plan.stacks[cuda_extension_env].pins.cuda }}"
      when: __cuda_extension_found.needs_compile | default(false)

    - name: Add temporary swap
      gpufleet.stack.build_swap:
        size_gib: "{{ cuda_extension_swap_gib }}"
      become: true
      when: __cuda_extension_found.needs_compile | default(false) and cuda_extension_swap_gib | int > 0

    - name: Compile, unless another host is doing so, {{ cuda_extension_recipe.name }}
      gpufleet.stack.cuda_wheel:
        compile: true
      when: __cuda_extension_found.needs_compile | default(false)
  always:
    - name: Remove the temporary swap
      gpufleet.stack.build_swap:
        size_gib: 0
      become: true
      when: cuda_extension_swap_gib | int > 0
