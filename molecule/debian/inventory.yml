---
# Each host's /sys is a folder that the tests fill. prepare.py gives it a kernel that is an update behind.
lab:
  vars:
    docker_options: ["--volume={{ shared_dir }}/sys/{{ inventory_hostname }}:/sys:ro"]
    nvidia_driver_kernel: "{{ lookup('ansible.builtin.file', shared_dir ~ '/' ~ inventory_hostname ~ '.kernel') }}"
    # No run may ask NVIDIA's servers.
    gpufleet_nvidia_url: file:///no-mirror-of-nvidia
  hosts:
    debian11:
      image: sudo-on-debian11
    debian12:
      image: sudo
    debian13:
      image: sudo-on-debian13
