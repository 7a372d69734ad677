---
nccl_tuning_state: present
nccl_tuning_system: false
