---
galaxy_info:
  author: gpufleet maintainers
  description: Install fairseq with settings that the host's GPUs can run
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms: [{name: GenericLinux}]
