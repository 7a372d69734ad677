---
galaxy_info:
  author: gpufleet maintainers
  description: Install ColossalAI from a release, the nightly, git or Docker, with its kernels
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms: [{name: GenericLinux}]
