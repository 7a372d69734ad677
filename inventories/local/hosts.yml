---
# This machine. `make up` uses it, and so does `gpufleet` when no inventory is named or configured.
all:
  hosts:
    localhost:
      ansible_connection: local
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
      nvidia_driver_state: ignore
      gpufleet_lock_dir: ~/.local/state/gpufleet
