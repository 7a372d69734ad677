---
# docs/reference/catalogue.md explains the keys of a stack file.
name: python
imports: []
recipes:
  - why: Python alone, for packages that do not use torch
    python: ["3.12", "3.11", "3.10", "3.13", "3.9", "3.8", "3.14", "3.7", "3.15"]
    torch: none
    source: conda-forge's python
