---
galaxy_info:
  author: gpufleet maintainers
  description: Keep, install, change or remove the NVIDIA driver
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms: [{name: GenericLinux}]
