---
galaxy_info:
  author: gpufleet maintainers
  description: Prove that the environments hold code for the GPUs and can train
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms: [{name: GenericLinux}]
