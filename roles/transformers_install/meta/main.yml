---
galaxy_info:
  author: gpufleet maintainers
  description: Install Transformers with a launcher and Trainer arguments that fit the host
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms: [{name: GenericLinux}]
