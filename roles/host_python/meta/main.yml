---
galaxy_info:
  author: gpufleet maintainers
  description: Give a host a Python that Ansible accepts, without touching the system's
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms: [{name: GenericLinux}]
