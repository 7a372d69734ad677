---
# Variables that how-tos recommend and that do not do what they say. One that is set in `environment` gets a warning.
variables:
  - {name: MAX_JOB, advice: nothing reads it; torch's builds read MAX_JOBS, source: pytorch/pytorch torch/utils/cpp_extension.py}
  - {name: VLLM_DTYPE, advice: nothing reads it; pin dtype instead, source: source of verl 0.5.0}
  - name: TRITON_MAX_SHARED_MEMORY
    advice: nothing reads it, and the limit is the GPU's; below compute capability 7.0 the plan avoids Triton
    source: "vllm-project/vllm#11584"
  - name: NCCL_SOCKET_IFNAME
    value: '\^(?!(.*,)?=?lo(,|$)).*'
    advice: an exclusion replaces NCCL's own, which lets loopback in; leave it unset, or name the interface
    source: &nccl NCCL User Guide, Environment Variables
  - name: NCCL_IB_DISABLE
    value: "1"
    advice: it moves traffic between hosts to sockets; keep it only while InfiniBand is broken
    source: *nccl
  - {name: NCCL_DEBUG, value: "(?i)INFO|TRACE", advice: it is for finding a fault; WARN suits daily use, source: *nccl}
  - name: PYTHONWARNINGS
    value: ignore.*
    advice: it hides real warnings, and not accelerate's about the kernel, which is a log record
    source: huggingface/accelerate check_os_kernel
