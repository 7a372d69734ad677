---
lab:
  vars:
    converge_limit: p40:builder
  hosts:
    p40:
      replay: p40
      gpufleet_stacks: [{name: pytorch, pins: {torch: 2.5.1}, extras: [apex]}]
      cuda_toolkit_versions: ["12.4", "12.1"]
      cudnn_version: auto
      gpufleet_nvidia_url: file://{{ shared_dir }}/nvidia
      apex_build_git: &repository "{{ shared_dir }}/apex"
      apex_build_commit: flags
      apex_build_extensions: [cpp_ext, cuda_ext, fmha]
      gpufleet_install_environment: &git {GIT_CONFIG_GLOBAL: "{{ shared_dir }}/gitconfig"}
    builder: &hopper
      replay: h200
      docker_options: [--cap-add=NET_ADMIN]
      gpufleet_stacks: [{name: pytorch, pins: {torch: 2.11.0}, extras: [apex]}]
      gpufleet_peers: hoppers
      apex_build_git: *repository
      apex_build_commit: variables
      gpufleet_install_environment: *git
    second: *hopper
  children:
    hoppers:
      hosts:
        builder:
        second:
