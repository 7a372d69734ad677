---
galaxy_info:
  author: gpufleet maintainers
  description: Probe a host and choose its pins
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms: [{name: GenericLinux}]
