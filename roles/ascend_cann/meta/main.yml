---
galaxy_info:
  author: gpufleet maintainers
  description: Install Huawei's CANN from your installers, or use the one in /usr/local/Ascend
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms: [{name: GenericLinux}]
