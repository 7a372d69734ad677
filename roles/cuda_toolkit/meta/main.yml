---
galaxy_info:
  author: gpufleet maintainers
  description: Install CUDA toolkits side by side, each with a compiler that it accepts
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms: [{name: GenericLinux}]
