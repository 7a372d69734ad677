---
namespace: gpufleet
name: stack
version: 0.5.0
description: Probe GPU hosts, choose the versions that work on each, install them and prove that they train
readme: README.md
authors: [gpufleet maintainers]
repository: https://example.org/gpufleet/gpufleet
license: [Apache-2.0]
tags: [linux, infrastructure, gpu, cuda, pytorch]
build_ignore:
  - .*
  - "*/.gpufleet"
  - "*/__pycache__"
  - Makefile
  - ansible.cfg
  - collections
  - benchmarks
  - dist
  - execution-environment.yml
  - molecule
  - pyproject.toml
  - requirements-dev.txt
  - site.yml
  - src
  - tests/[!s]*
  - tests/s*.py
  - tools
