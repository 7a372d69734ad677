---
galaxy_info:
  author: gpufleet maintainers
  description: Install the cuDNN that fits a toolkit and the GPUs
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms: [{name: GenericLinux}]
