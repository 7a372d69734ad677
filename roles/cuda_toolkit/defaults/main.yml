---
cuda_toolkit_versions: []
cuda_toolkit_state: present
cuda_toolkit_source: auto
cuda_toolkit_libraries: true
cuda_toolkit_runfiles: []
cuda_toolkit_link: ""
