---
nvidia_driver_reboot: false
nvidia_driver_batch_size: 1
nvidia_driver_drain_command: ""
nvidia_driver_resume_command: ""
nvidia_driver_hook_host: "{{ inventory_hostname }}"
nvidia_driver_reboot_timeout: 1200
