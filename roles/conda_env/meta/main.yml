---
galaxy_info:
  author: gpufleet maintainers
  description: Build a stack's environment from a hashed lock
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms: [{name: GenericLinux}]
