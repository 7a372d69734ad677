---
cuda_extension_state: present
cuda_extension_prebuilt: []
cuda_extension_jobs: 0
cuda_extension_swap_gib: 0
