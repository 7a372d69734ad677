---
lab:
  vars:
    image: vm
    ssh_attempts: 300
    ansible_timeout: 120  # under software emulation even sudo is slow
    gpufleet_probe_timeout: 120
    nvidia_driver_reboot: true
    nvidia_driver_drain_command: echo drain >>/var/log/hooks
    nvidia_driver_resume_command: echo resume with the service $(systemctl is-active nvidia-persistenced) >>/var/log/hooks
  hosts:
    sound:
    failing:
