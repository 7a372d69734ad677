---
lab:
  vars:
    converge_limit: git:a100:rtx5090
    # The controller and the host see the repositories at one path.
    repositories: "{{ work_dir }}/repositories"
  hosts:
    git:
      replay: p40
      mounts: ["--volume={{ repositories }}:{{ repositories }}:ro"]
      gpufleet_install_environment:
        GIT_CONFIG_GLOBAL: "{{ repositories }}/gitconfig"
      gpufleet_stacks:
        - {name: verl, version: 0.5.0, git: "{{ repositories }}/verl", commit: release, editable: true}
        - {name: fairseq, git: "{{ repositories }}/fairseq", commit: release}
    a100:
      replay: a100
      gpufleet_stacks: [verl]
    rtx5090:
      replay: rtx5090
      gpufleet_stacks: [verl, fairseq]
    fresh:
