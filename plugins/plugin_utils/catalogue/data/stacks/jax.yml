---
# docs/reference/catalogue.md explains the keys of a stack file.
name: jax
package: jax
imports: [jax]
check: jax_check.py
defaults:
  version: 0.12.1
  python: ["3.12", "3.13", "3.14"]
  torch: none
  glibc: "2.28"
  as_of: "2026-12-20"
  hardware: [nvidia]
recipes:
  - why: the newest release
    cuda: {range: ">=13", why: this plugin is built for it}
    requirements: ["jax[cuda13]"]
    source: &jax metadata of jax 0.12.1; binaries of its CUDA plugins
  - why: the newest release, with its plugin for CUDA 12
    cuda: &cuda12 {range: ">=12,<13", why: this plugin is built for it}
    capability: {range: ">=7.5", why: cuDNN 9.11 has dropped older cards}
    requirements: ["jax[cuda12]"]
    source: *jax
  - why: the newest release, with the last cuDNN for this card
    cuda: *cuda12
    capability: {range: ">=5.2", why: JAX's installation guide says so}
    requirements: ["jax[cuda12]", nvidia-cudnn-cu12<9.11]
    source: *jax
  - why: the newest release, for the CPU
    hardware: [cpu]
    source: *jax
