---
galaxy_info:
  author: gpufleet maintainers
  description: Set what NCCL would get wrong on this host, and nothing else
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms: [{name: GenericLinux}]
