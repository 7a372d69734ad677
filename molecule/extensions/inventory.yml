---
lab:
  vars:
    # The makers' wheels are looked for in a folder, which is empty until a test publishes one there.
    gpufleet_wheel_mirrors: {"https://": "file://{{ shared_dir }}/published/"}
  hosts:
    builder: &everything
      replay: p40
      gpufleet_stacks:
        - name: pytorch
          pins: {torch: 2.6.0}
          extras: [torch-scatter]
          packages: [deepspeed]
          extensions:
            - "{{ shared_dir }}/gated"
            - {git: "{{ shared_dir }}/repository", commit: v1, subdirectory: kernels, name: cmake-fill}
      gpufleet_install_environment: {GIT_CONFIG_GLOBAL: "{{ shared_dir }}/gitconfig"}
    second: *everything
    third:
      replay: p40
      gpufleet_stacks: [{name: pytorch, pins: {torch: 2.6.0}, extras: [torch-scatter]}]
      gpufleet_wheel_cache: "{{ work_dir }}/no-wheels"
      gpufleet_lock_dir: "{{ work_dir }}/other-locks"
