---
lab:
  vars:
    converge_limit: git:a100:rtx5090
  hosts:
    git:
      replay: p40
      gpufleet_install_environment:
        GIT_CONFIG_GLOBAL: "{{ shared_dir }}/gitconfig"
      gpufleet_stacks:
        - {name: verl, version: 0.5.0, git: "{{ shared_dir }}/verl", commit: release, editable: true}
        - {name: fairseq, git: "{{ shared_dir }}/fairseq", commit: release}
    a100:
      replay: a100
      gpufleet_delivery: direct  # here and below, this spares the test machine two copies of each wheel
      gpufleet_stacks: [verl]
    rtx5090:
      replay: rtx5090
      gpufleet_delivery: direct
      gpufleet_stacks: [verl, fairseq]
    fresh:
