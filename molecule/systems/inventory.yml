---
lab:
  vars:
    converge_limit: lab
    replay: p40
    gpufleet_pypi_index: "{{ shared_dir }}/simple"  # prepare.py's, with a stand-in torch
    gpufleet_delivery: controller
    gpufleet_pins: {torch: 2.6.0}
  hosts:
    centos7: {image: centos7}
    debian11: {image: debian11}
    debian13: {image: debian13}
  children:
    accounts:  # prepare.py gives each its quirk
      vars:
        image: shells
        gpufleet_compiler: never  # saves time; the hosts above get one
      hosts:
        tcsh:
        fish:
        chatty:
        cramped:
          docker_options: ["--tmpfs=/tmp:size=64k", "--tmpfs=/home/lab:ro"]
          gpufleet_prefix: /home/scratch/gpufleet
