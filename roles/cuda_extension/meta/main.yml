---
galaxy_info:
  author: gpufleet maintainers
  description: Compile an extension for an environment's torch and GPUs, and install it
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms: [{name: GenericLinux}]
