---
gpu_verify_stacks: "{{ gpufleet_plan.stacks | default({}) | list }}"
gpu_verify_python: ""
gpu_verify_reuse: true
gpu_verify_require_gpu: false
gpu_verify_timeout: 900
