---
# What programs print when a GPU stack fails. docs/how-to/doctor.md explains the keys and the phrases.
# A field is a regular expression over text with no white space, and must be bounded.
fields:
  n: '\d{1,12}'
  name: '[\w.+-]{1,80}?'
  path: '[\w.+/-]{0,120}?'
  gpu: '(?:NVIDIA|Tesla|GeForce|Quadro|GRID|TITAN|[AH]\d00)[\w-]{1,40}?'
  sm: &sm '[2-9]\d|1\d\d'
  target_sm: *sm
  archs: '(?:(?:sm|compute)_(?:[2-9]\d|1\d\d)){1,30}'
  capability: &minor '\d{1,2}\.\d'
  lowest: *minor
  target: *minor
  cuda: *minor
  nvcc: *minor
  driver_cuda: *minor
  major: &small '\d{1,2}'
  top_major: *small
  gcc_max: *small
  cuda_code: '\d{4,5}'
  driver: &driver '\d{3}\.\d{1,3}(?:\.\d\d)?'
  library_version: *driver
  manager: *driver
  torch: '[12]\.\d{1,2}\.\d'
  variant: 'cu(?:9\d|1\d\d)'
  python: '3\.(?:1\d|[6-9])'
  glibc: &glibc '2\.\d\d'
  glibc_needed: *glibc
  glibcxx: '3\.4\.\d{1,2}'
  numpy: &version '\d{1,2}\.\d{1,2}(?:\.\d{1,2})?'
  gcc: *version
  gcc_min: '\d{1,2}(?:\.\d{1,2}){0,2}'
  omegaconf: '2\.[01]\.\d'
  cudnn_built: &cudnn '\d\.\d{1,2}\.\d|\d{4,5}'
  cudnn_found: *cudnn
  cudnn_built_triple: &triple '\d{1,2},\d{1,2},\d{1,2}'
  cudnn_found_triple: *triple
  nvjitlink_code: '\d\d_\d'
  wanted: '\d{1,9}'
  limit: '\d{1,9}'
  asked: &size '\d{1,9}(?:\.\d{1,2})?[KMGT]i?B'
  capacity: *size
  sequence: '\d{1,12}'
  bus: '(?:[0-9a-f]{4}:)?[0-9a-f]{2}:[0-9a-f]{2}(?:\.\d)?'
  address: '(?:\d{1,3}\.){3}\d{1,3}|[0-9a-f:]{3,39}(?:%[\w-]{1,15})?'
  interface: '[\w.^=,-]{1,40}'
  kernel: '\d\.\d{1,2}\.\d{1,3}(?:-\d{1,4}(?:-(?:generic|amd64|aws|azure|gcp))?)?'
  library: "lib(?:cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|cupti|cufile|nccl|nvrtc|nvJitLink|nvToolsExt|nvshmem\
    |npp|nvjpeg|nvvm)[a-z_-]{0,30}\\.so(?:\\.\\d{1,2}){0,3}"
  torch_library: 'lib(?:torch_cuda\w{0,4}|c10_cuda)\.so'
  torch_symbol: '_ZN?K?(?:T[IVS]N)?(?:3c10|2at|5torch|6caffe2|4c10d)\w{1,60}|(?:aoti_)?torch_\w{1,40}|(?-i:TH)\w{1,40}'
  extension: '(?<=/)\w{1,40}(?=[./])'
  flash_module: '(?:flash_attn(?:_[23])?_cuda|flash_attn_3/_C|_vllm_fa[23]_C|_C_flashattention|dropout_layer_norm|rotary_emb|fused_dense_lib)'
  apex_module: "amp_C|apex_C|fused_layer_norm_cuda|fused_(?:adam|lamb|dense|weight_gradient_mlp)_cuda|fast_layer_norm|syncbn\
    |(?:generic_)?scaled_\\w{0,22}softmax_cuda|xentropy_cuda|mlp_cuda|fast_\\w{0,20}multihead_attn\\w{0,20}|fmhalib\
    |distributed_(?:adam|lamb)_cuda|fused_rotary_positional_embedding|focal_loss_cuda|fused_index_mul_2d|group_norm_cuda"
  package: 'verl|vllm|fairseq|colossalai|torch|flash_attn|sglang|deepspeed|transformers'
  symbol: '\w{1,80}'
  compiler: 'cc1plus|cc1|cicc|ptxas|nvcc|cudafe\+\+|lto1|nvlink|fatbinary'

signatures:
  # The card and its driver
  - kind: gpu_fell_off_bus
    says:
      - GPU {|at} {bus} has fallen off the bus
      - The NVIDIA GPU {bus} ... fallen off the bus
      - fallen off the bus
      - "NVRM: Xid (PCI:{bus}): 79,"
      - GPU is lost. Reboot the system
      - "Unable to determine the device handle for GPU {|0:|1:|2:|3:|4:|5:|6:|7:} {bus}: {Unknown Error|GPU is lost}"
      - NVML{_ERROR_GPU_IS_LOST|Error_GpuIsLost}
      - NV_ERR_GPU_IS_LOST
    source: NVIDIA/NVSentinel#155; the kernel module; nvidia-smi; NVML's error names
  - kind: gpu_hardware_error
    says:
      - "NVRM: Xid (PCI:{bus}): {48|64|74|95|119|120},"
      - uncorrectable {ECC|NVLink} error {encountered|detected}
      - RmInitAdapter failed
    source: NVIDIA, Xid Errors; the CUDA runtime's error strings
  - kind: secure_boot_rejects_module
    says:
      - "could not insert {'|}nvidia{path}{'|}: {Key was rejected by service|Required key not available}"
      - "could not insert module {path}nvidia{path}: {Key was rejected by service|Required key not available}"
      - "Kernel module load error: {Key was rejected by service|Required key not available}"
      - Failed to insert {|module} 'nvidia{path}':{Key was rejected by service|Required key not available}
      - kernel module failed to load {, because it was not signed|. Secure boot is enabled}
    source: acidanthera/bugtracker#2237; NVIDIA/gpu-driver-container#44; kmod; nvidia-installer
  - kind: secure_boot_rejects_module
    says:
      - "Kernel module load error: Operation not permitted"
      - "could not insert {'|}nvidia{path}{'|}: Operation not permitted"
    source: NVIDIA/gpu-operator#1142; kmod under kernel lockdown
  - kind: secure_boot_rejects_module
    needs: nvidia
    says:
      - unsigned module loading is restricted
      - Loading of {unsigned module|unsigned modules|module with unavailable key|module with unsupported crypto} is {rejected|restricted}
    without: driver_loaded
    source: Linux, kernel/module/signing.c and security/lockdown
  - kind: secure_boot_rejects_module
    needs: secure_boot
    says: [NVIDIA-SMI has failed because it couldn't communicate]
    without: driver_loaded
    source: nvidia-smi beside mokutil --sb-state
  - kind: driver_lacks_gpu
    says:
      - installed in this system is {|NVRM:} not supported by {the|open}
      - installed in this system {|NVRM:} requires use of the NVIDIA open kernel modules
      - supported through the NVIDIA {name} Legacy drivers
    source: NVIDIA/nvtrust#55; the kernel module
  - kind: driver_library_mismatch
    says:
      - Driver/library version mismatch
      - "Driver/library version mismatch NVML library version: {library_version}"
      - "API mismatch: the client ... has the version {library_version}, but ... has the version {driver}"
      - "NVRM: API mismatch"
      - "API mismatch: the NVIDIA kernel module has version {driver}"
      - system has unsupported display driver / cuda driver combination
      - forward compatibility was attempted on non supported HW
      - CUDA_ERROR_{SYSTEM_DRIVER_MISMATCH|COMPAT_NOT_SUPPORTED_ON_DEVICE}
      - cudaError{SystemDriverMismatch|CompatNotSupportedOnDevice}
      - NVML{Error_LibRmVersionMismatch|_ERROR_LIB_RM_VERSION_MISMATCH}
      - RM has detected an NVML/RM version mismatch
      - kernel version {driver}{|.0|.1|.2|.3|.4|.5|.6|.7|.8|.9} does not match DSO version {library_version}
    source: tinygrad/open-gpu-kernel-modules#47; the kernel module; the CUDA runtime's errors 803 and 804; pynvml; TensorFlow
  - kind: driver_not_loaded
    says:
      - couldn't communicate with the NVIDIA driver
      - Module nvidia{|-current|_uvm|-uvm} not found in directory /lib/modules/{kernel}
      - "FATAL: Module nvidia{|-current|_uvm|-uvm|-drm} not found"
      - Found no NVIDIA driver on your system
      - "{NVML:|nvml error:|NVMLError_DriverNotLoaded:} Driver Not Loaded"
      - NVML{_ERROR_DRIVER_NOT_LOADED|Error_DriverNotLoaded}
      - NVIDIA driver is not loaded
      - The NVIDIA Driver was not detected
      - "ERROR: module not found: 'nvidia'"
      - Bad return status for module build on kernel ... /var/lib/dkms/nvidia
      - Failed to {find|insert} module 'nvidia{|_uvm|-uvm|_drm|-drm}'
      - NVIDIA kernel module missing. Falling back to nouveau
      - Failed to query NVIDIA devices. Please ensure that the NVIDIA device files
      - "could not insert {'|}nvidia{path}{'|}: {No such device|Exec format error|Unknown symbol|Invalid argument}"
      - Unable to load the kernel module 'nvidia.ko'
      - Failed to {load|initialize} the NVIDIA kernel module
      - NVIDIA-SMI couldn't find libnvidia-ml.so
      - "{ImportError:|OSError:|load library failed:} lib{cuda|nvidia-ml}.so.1: cannot open shared object file"
    unless: ["Failed to import from vllm._C with ImportError('libcuda.so.1: cannot open shared object file"]
    source: NVIDIA/nvidia-docker#365; NVIDIA/gpu-driver-container#44; nvidia-smi; kmod; torch; libnvidia-container
  - kind: driver_not_loaded
    flag: nouveau
    says: [NVIDIA probe routine was not called for, Nouveau kernel driver is currently in use]
    without: driver_loaded
    source: the kernel module; nvidia-installer
  - kind: fabric_manager_missing
    says:
      - system not yet initialized
      - CUDA_ERROR_SYSTEM_NOT_READY
      - cudaErrorSystemNotReady
      - "{cudaGetDeviceCount returned|CUDA error|CUDA failure|CUDA error:} 802{$|:|,|'|(}"
      - driver interface version {manager} {don't|doesn't|does not} match with driver version {driver}
      - Failed to start {|nvidia-fabricmanager.service -} NVIDIA fabric manager
      - configuration error in the Fabric Manager or NVSwitches
      - Unit nvidia-fabricmanager.service {not found|could not be found}
    without: no_nvswitch
    source: microsoft/lisa#2823; NVIDIA/gpu-operator#544; akash-network/website#632; jax-ml/jax#34113
  - kind: fabric_manager_missing
    level: symptom
    says: ["transport/nvls.cc:{n} NCCL WARN Cuda failure"]
    source: "NVIDIA/nccl#1338, #1488"
  - kind: driver_too_old
    says:
      - NVIDIA driver on your system is too old (found version {cuda_code})
      - driver on your system is too old
      - CUDA driver version is insufficient for CUDA runtime
      - "{cudaErrorInsufficientDriver|CUDA_ERROR_INSUFFICIENT_DRIVER|cudaErrorCallRequiresNewerDriver}"
      - API call is not supported in the installed CUDA driver
      - "Driver does not support the required CUDA version"
      - "NVIDIA driver {is too old|version is too old}"
      - "unsatisfied condition: cuda>={cuda}"
      - This container was built for NVIDIA Driver Release ... was detected and compatibility mode is UNAVAILABLE
      - "libcuda.so{|.1}: undefined symbol: cu"
    source: lllyasviel/Fooocus#1313; torch; the CUDA runtime's errors 35 and 36; libnvidia-container; NGC's entry point
  - kind: driver_too_old
    flag: ptx
    says:
      - provided PTX was compiled with an unsupported toolchain
      - "{CUDA_ERROR_UNSUPPORTED_PTX_VERSION|cudaErrorUnsupportedPtxVersion}"
      - "Triton Error [CUDA]: device kernel image is invalid"
    source: NVIDIA/nvbandwidth#61; googlecolab/colabtools#5667; Triton's driver.c

  # Code that the card cannot run
  - kind: no_kernel_image
    says:
      - no kernel image is available
      - "{cudaErrorNoKernelImageForDevice|CUDA_ERROR_NO_BINARY_FOR_GPU}"
      - "{CUDA error:|CUDA kernel failed :|cuda runtime error (8) :|cuda runtime error (98) :} invalid device function"
      - "{cudaErrorInvalidDeviceFunction|CUBLAS_STATUS_ARCH_MISMATCH|CUDNN_STATUS_ARCH_MISMATCH}"
      - "FATAL: kernel ... is for sm{n}-sm{n}, but was built for sm"
      - has no device code compatible with CUDA arch
      - holds {archs}, none of which runs on {capability}
    source: jiangyzy/GOAE#16; apache/mahout#1320; the CUDA runtime's error strings; xformers; gpufleet verify
  - kind: no_kernel_image
    level: warning
    flag: in_torch
    says:
      - "{gpu} with CUDA capability sm_{sm} is not compatible with the current PyTorch"
      - with CUDA capability sm_{sm} is not compatible with the current PyTorch
      - current PyTorch install supports CUDA capabilities {archs}
      - of cuda capability {capability}. PyTorch no longer supports this GPU
      - PyTorch no longer supports this GPU because it is too old
    source: "pytorch/pytorch#41173, #56552; apache/mahout#1320"
  - kind: no_kernel_image
    level: warning
    flag: in_torch
    says: ["capability {capability}. Minimum and Maximum cuda capability supported by this version of PyTorch is ({lowest})"]
    when: capability < lowest
    source: &false_alarms "pytorch/pytorch#164708, #172629: torch also warns of cards that work"
  - kind: no_kernel_image
    level: warning
    flag: in_torch
    says: ["capability {major}.{n}. Minimum and Maximum cuda capability supported by this version of PyTorch is ({lowest}) - ({top_major}."]
    when: major > top_major
    source: *false_alarms
  - kind: no_kernel_image
    level: warning
    flag: in_torch
    says: ["which is of compute capability (CC) {capability}. {The following list shows|Your installed torch}"]
    unless: ["compute capability (CC) 12.1."]
    source: "pytorch/pytorch#166185, #172629"
  - kind: bf16_unsupported
    says:
      - Bfloat16 is only supported on GPUs with compute capability
      - Your setup doesn't support bf16
      - Current CUDA Device does not support bfloat16
      - Feature '{path}bf16{path}' requires .target sm_{80|90}
      - bf16 mixed precision requires {PyTorch >= 1.10 and|} a supported device
      - "{bf16|bfloat16} is only supported on {A100|Ampere|sm80|GPUs|devices}"
      - "{Error:|Exception:} {bf16|bfloat16|Type bf16} is not supported {on|by|.}"
      - "{Error:|Exception:} ... {GPU|device|hardware} {does not|doesn't} support {bf16|bfloat16}"
      - BF16 {gemm|operations} ... only supported on Ampere
      - "Error: {un-supported|unsupported} dtype: {|torch.}bfloat16"
      - "{bfloat16|bf16} {requires|needs} {|a GPU with|CUDA} {compute capability|Ampere|sm_80|sm80}"
      - "{Error:|Exception:} ... {bf16|bfloat16} ... {is not|not} supported on {this|your|the current} {GPU|device|hardware}"
      - identifier '__nv_bfloat16{|2}' is undefined
      - "CUBLAS_STATUS_NOT_SUPPORTED when calling {'|}cublasGemm ... CUDA_R_16BF"
    unless: ["is not supported because: ... bf16 is only supported on A100", "Error: ... Your device ... doesn't support bfloat16 ... Falling back"]
    source: verl-project/verl#2594; databrickslabs/dolly#11; ModelTC/LightLLM#1029; torch; accelerate; DeepSpeed
  - kind: bf16_unsupported
    level: symptom
    says: [bf16 is only supported on A100+ GPUs, "cutlassF: no kernel found to launch"]
    source: xformers' dispatch; torch's memory-efficient attention
  - kind: flash_attn_unsupported
    says:
      - FlashAttention {|2|-2|3|-3|backward} only supports {Ampere|Turing|Hopper}
      - Flash Attention {|2} {is only supported on|requires} {Ampere|GPUs with|compute capability|sm}
      - Expected {is_sm|dprops->major >= 8|dprops->major == 8}
      - "{Error:|Exception:} ... GPU with CUDA capability {major} {n} is not supported"
      - FA{2|3} is only supported on devices with compute capability
      - FlashAttention backward for head dim > {n} requires A100
      - "model requires flash {attention|attn} v2"
      - "Only FlashAttention backend is supported"
      - "FlashAttention ... {requires|supports only} {Ampere|sm80|SM 8}"
      - "Torch was not compiled with flash attention ... ... No available kernel"
      - "Flash attention only supports gpu architectures in the range ... ... ... ... No available kernel"
    unless: ["Cannot use FA version {n} is not supported due to FA{n} is only supported"]
    source: "Dao-AILab/flash-attention#762, #524; QwenLM/Qwen#103; junjie18/CMT#95; vLLM"
  - kind: flash_attn_unsupported
    level: symptom
    says:
      - is not supported because:{| ...} requires {a GPU with compute capability >|device with capability >}
      - Cannot use FA version {n} is not supported due to
    source: facebookresearch/xformers#891; vLLM
  - kind: triton_gpu_too_old
    says:
      - too old to be supported by the triton GPU compiler
      - Triton only supports devices of CUDA Capability
      - GPUTooOldForTriton{:|$}
      - Triton {requires|only supports} ... compute capability {>=|7|8}
    source: apple/ml-cross-entropy#41; torch/_inductor
  - kind: triton_gpu_too_old
    says:
      - "Cannot select: intrinsic %llvm.nvvm.shfl.sync"
      - "{Feature|Modifier|Instruction} '{path}' {|on 'ld'} requires .target sm_{70|75} or higher"
    without: unknown_processor
    source: "triton-lang/triton#3875; vllm-project/vllm#4438; state-spaces/mamba#173"
  - kind: triton_gpu_too_new
    says: ["'sm_{sm}{|a}' is not a recognized processor for this target"]
    flag: unknown_processor
    source: kijai/ComfyUI-WanVideoWrapper#70
  - kind: triton_shared_memory
    says:
      - "out of resource: shared memory, Required: {wanted}, Hardware limit: {limit}"
      - "out of resource: shared memory"
      - "No valid triton configs. {OutOfResources|OutOfMemoryError}: out of resource"
      - "OutOfResources: out of resource"
    unless:
      - "{Autotuning failed with|Ignoring this choice|Skipping config} ... out of resource ... Hardware limit"
      - "out of resource: ... Ignoring this choice"
      - "out of resource: {threads|registers}"
    source: alipay/PainlessInferenceAcceleration#35; triton/runtime/errors.py; torch/_inductor/select_algorithm.py
  - kind: cpu_build
    says:
      - Torch not compiled with CUDA enabled
      - PyTorch is not linked with support for cuda devices
      - this is a CPU build or a damaged one
      - Distributed package doesn't have NCCL built in
      - module 'torch._C' has no attribute '_cuda_{setDevice|getDevice|init|getDeviceCount|resetPeakMemoryStats}'
    source: torch/cuda/__init__.py; torch/distributed/distributed_c10d.py; c10's DeviceGuardImplInterface.h; gpufleet verify

  # Libraries
  - kind: nvjitlink_mismatch
    says:
      - "{undefined symbol:|symbol|undefined reference to '} __nvJitLink{name}_{nvjitlink_code}"
      - "{undefined symbol:|symbol|undefined reference to '} {__|}nvJitLink"
      - "{version|not defined in file} libnvJitLink.so"
    source: pytorch/pytorch#131312; glibc's loader
  - kind: cudnn_mismatch
    says:
      - PyTorch was compiled against ({cudnn_built_triple}) but {found runtime version|linked against} ({cudnn_found_triple})
      - cuDNN version {incompatibility|mismatch}
      - "Loaded runtime CuDNN library: {cudnn_found} ... but source was compiled with{:|} {cudnn_built}"
      - CUDNN_STATUS_{|SUBLIBRARY_}VERSION_MISMATCH
      - "libcudnn{path}: undefined symbol"
      - "{version|not defined in file} libcudnn{path}.so.{n}"
      - "undefined symbol: cudnn"
    source: "gladiaio/gladia#928; googlecolab/colabtools#2329; balancap/SSD-Tensorflow#340; pytorch/pytorch#185512"
  - kind: cudnn_mismatch
    level: symptom
    says: ["{GET|FIND} was unable to find an engine to execute this computation"]
    source: pytorch/pytorch#102535
  - kind: library_shadowed
    says:
      - "{library}: {undefined symbol|symbol}: {cublas|cusparse|cuda|free_gemm|runGemm}"
      - "{version|not defined in file} lib{cublas|cublasLt|cudart|cusparse|cupti}.so.{n}"
      - "libtorch_cuda.so: undefined symbol: {nccl|cuda|cublas|cupti}"
      - CUDA driver is a stub library
    source: glibc's loader; the CUDA runtime's error 34
  - kind: cuda_library_missing
    says:
      - "{library}: cannot open shared object file"
      - "{library} not found in the system path"
      - ".so.*[0-9] not found in the system path"
      - "{library} is not found or cannot be loaded"
      - Unable to load any of {|.}... {library}
      - Could not load {dynamic library '|library} {library}
      - "lib{cudart|cublas|cudnn|cufft|cusparse|cupti|nccl|nvrtc}.so{path} => not found"
      - "{Could not find|Failed to load library|Cannot load} {'|}{library}"
      - cannot find -l{cuda|cublas|cudnn|curand|cusparse|nccl}
      - Cannot load symbol {cudnn|cublas}
      - CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED
      - Cannot dlopen some GPU libraries
    unless:
      - "{libnccl-|librccl-}{name}.so{|: cannot open shared object file}"
      - "Could not load dynamic library 'libcudart{path}'; dlerror: {library}: cannot open"
      - "Failed to load image Python extension: {'|}{library}: cannot open"
      - "{Could not find|Failed to load library|Cannot load} {'|}libnccl-"
      - "Could not load library {library}. Error: {path}: {undefined symbol|symbol|version}"
      - "Applied workaround for CuDNN issue ... cannot open shared object file"
    source: daswer123/xtts-finetune-webui#31; NVIDIA/apex#228; glibc's loader; torch; CTranslate2; cuDNN; TensorFlow
  - kind: cuda_library_missing
    flag: of_torch
    says: ["{torch_library}: cannot open shared object file"]
    unless: ["Failed to load image Python extension: {'|}{torch_library}: cannot open"]
    source: glibc's loader
  - kind: flash_attn_abi_mismatch
    says:
      - "{flash_module}{path}: undefined symbol: {torch_symbol}"
      - "{flash_module}{path}: undefined symbol"
      - DLL load failed while importing flash_attn
    source: Dao-AILab/flash-attention#931
  - kind: extension_abi_mismatch
    says:
      - "-packages/{extension}{path}: undefined symbol: {torch_symbol}"
      - ".so: undefined symbol: {torch_symbol}"
      - operator torchvision::nms does not exist
      - torch{vision|audio}/{path}.py ... ... module 'torch.{name}' has no attribute
      - partially initialized module 'torchvision' has no attribute 'extension'
      - Couldn't load custom C++ ops
    unless:
      - "{flash_module}{path}: undefined symbol"
      - "Failed to load image Python extension: ... undefined symbol"
    source: NVIDIA/apex#1314; torchvision 0.20 under torch 2.2
  - kind: glibc_too_old
    says:
      - version {'|}GLIBC_{glibc_needed}{|.1|.5}{'|} not found
      - version GLIBC_{glibc_needed} not defined in file
      - libc.so.6(GLIBC_{glibc_needed})(64bit) is needed by
      - undefined reference to '... @GLIBC_{glibc_needed}
      - "{Installer requires GLIBC >=|requires glibc >=|nothing provides __glibc >=} {glibc_needed}"
      - You're on Linux ('manylinux_2_{n}_{name}'), but ... only has wheels for the following platform ... manylinux_2_
    source: Dao-AILab/flash-attention#1708; glibc's loader; conda; uv
  - kind: glibc_too_old
    level: symptom
    says: ["manylinux_2_{n}_{x86_64|aarch64}.whl is not a supported wheel on this platform"]
    source: Farama-Foundation/Arcade-Learning-Environment#478; a wheel for another Python gets the same words
  - kind: glibcxx_too_old
    says:
      - version {'|}GLIBCXX_{glibcxx}{'|} not found
      - version {'|}CXXABI_1.3.{n}{'|} not found
      - version {GLIBCXX|CXXABI}_{name} not defined in file
      - undefined reference to '... @GLIBCXX_{glibcxx}
      - "undefined symbol: {_ZSt28__throw_bad_array_new_length|_ZNSt15__exception_ptr13exception_ptr|__cxa_call_terminate}"
    source: kvcache-ai/ktransformers#524; glibc's loader
  - kind: numpy_abi
    says:
      - numpy.{dtype|ndarray|ufunc} size changed, may indicate binary incompatibility
      - numpy.{core|_core}.{multiarray|umath|_multiarray_umath} failed to import
      - "{AttributeError|ImportError}: _ARRAY_API not found"
      - "RuntimeError: Numpy is not available"
      - was removed in the NumPy 2.0 release
      - Could not infer dtype of numpy.{float32|float64|int64|uint8}
      - expected np.ndarray (got numpy.ndarray)
    unless: ["RuntimeWarning: numpy.{name} size changed"]
    source: NumPy's troubleshooting guide; Cython; torch/csrc/utils/tensor_numpy.cpp
  - kind: numpy_abi
    level: warning
    says:
      - compiled using NumPy 1.x cannot be run in NumPy {numpy}
      - compiled using NumPy 1.x cannot be run
      - "Failed to initialize NumPy: _ARRAY_API not found"
    source: bigcode-project/selfcodealign#12; torch/csrc/utils/tensor_numpy.cpp
  - kind: numpy_abi
    flag: numpy_too_old
    says:
      - module compiled against {API|ABI} version {name} but this version of numpy is
      - module was compiled against NumPy C-API version
    source: NumPy's troubleshooting guide

  # Builds
  - kind: cuda_version_mismatch
    says:
      - The detected CUDA version ({nvcc}) mismatches the version that was used to compile PyTorch ({cuda})
      - mismatches the version that was used to compile
      - does not match the version used to compile Pytorch binaries{|. Pytorch binaries were compiled with Cuda} {cuda}
      - Cuda extensions are being compiled with a version of Cuda that does not
      - Installed CUDA version {nvcc} does not match the version torch was compiled with {cuda}, unable
      - Failed to build PyTorch extension because the detected CUDA version ({nvcc}) mismatches
      - "Found conflicting CUDA installs"
      - "FindCUDA says CUDA version is {nvcc} ... but the CUDA headers say"
    unless: ["The detected CUDA version ... has a minor version mismatch"]
    source: NVIDIA/apex#955; icip-cas/AutoAlign#25; DeepSpeed's op_builder; ColossalAI's extensions/utils.py
  - kind: cuda_version_mismatch
    flag: companion
    says:
      - were compiled with different CUDA {|major} versions. PyTorch has CUDA version{|=} {cuda}
      - were compiled with different CUDA {|major} versions
    source: torchvision, torchaudio and torch-scatter, at import
  - kind: host_compiler_unsupported
    says:
      - unsupported GNU version! gcc versions later than {gcc_max}
      - unsupported {GNU|clang|Microsoft Visual Studio} version
      - ({gcc}) is greater than the maximum required version by CUDA {nvcc}
      - is greater than the maximum required version by CUDA
      - "tuple:{n}:{n}: error: parameter packs not expanded"
      - "error: identifier '_Float{32|64|128|32x|64x}' is undefined"
      - "floatn{|-common}.h({n}): error: invalid combination of type specifiers"
    source: "pytorch/pytorch#136556; NVIDIA/nccl#102, #650; nvidia-holoscan/holoscan-sdk#10; rigaya/NVEnc#533; torch"
  - kind: host_compiler_unsupported
    flag: gcc_11_bug
    says: ["std_function.h:{n}:{n}: error: parameter packs not expanded"]
    source: NVIDIA/nccl#650; stotko/stdgpu#337
  - kind: host_compiler_unsupported
    flag: too_old
    says:
      - is less than the minimum required version by CUDA
      - You're trying to build PyTorch with a too old version of GCC. We need GCC {gcc_min}
      - "unrecognized command{ |-}line option '-std=c++{14|17|20}'"
      - "#error {'|}C++{14|17|20} or later compatible compiler is required"
    source: torch/utils/cpp_extension.py; c10/util/C++17.h; gcc
  - kind: nvcc_unsupported_arch
    says:
      - Unsupported gpu architecture '{compute|sm}_{target_sm}
      - "nvcc fatal : Unsupported gpu architecture"
      - Value '{sm|compute}_{target_sm}{|a|f}' is not defined for option 'gpu-{architecture|code}'
      - Value 'native' is not defined for option 'gpu-architecture'
      - Unknown CUDA arch ({target}
      - Unknown CUDA Architecture Name {target}
      - "nvrtc: error: invalid value for --gpu-architecture"
    source: deepspeedai/DeepSpeed#607; mozilla-ai/llamafile#192; torch/utils/cpp_extension.py; NVRTC
  - kind: nvcc_unsupported_arch
    says: ["Value 'sm_{target_sm}{|a|f}' is not defined for option 'gpu-name'"]
    without: unknown_processor
    source: pytorch/pytorch#148551; ptxas
  - kind: cuda_intrinsic_undefined
    says: ["identifier '__{shfl|shfl_down|shfl_up|shfl_xor|ballot|any|all}_sync' is undefined", "identifier '__syncwarp' is undefined"]
    source: PaddlePaddle/Paddle#10323; gnina/gnina#20; uzh-rpg/vilib#17
  - kind: cuda_home_missing
    says:
      - CUDA_HOME environment variable is not set
      - CUDA was not found on the system, please set the CUDA_HOME
      - "{Error:|Exception:} ... CUDA_HOME {does not exist|is not found|is not set|not found|is None}"
      - "No such file or directory: '{|:}{path}nvcc'"
      - "nvcc{'|}: {command not found|not found|No such file or directory}"
      - "{command not found:|Command '} nvcc{' not found|$}"
      - "{Error:|Exception:} ... {nvcc was not found|Could not find nvcc|Cannot find CUDA_HOME|nvcc binary could not be located}"
      - No CMAKE_CUDA_COMPILER could be found
      - unable to execute {|u}'...nvcc'
      - "nvcc{'|} {is not recognized as|failed: No such file}"
      - "Error: ... {CUDA_HOME|CUDA_PATH} {|environment variable} {must be set|is not defined|not set}"
      - Could NOT find CUDA{|Toolkit} (missing
      - "Cannot find CUDA_HOME. CUDA must be available"
      - "{Could not find nvcc, please set|Could not find 'nvcc' executable|Failed to find nvcc|Specify CUDA_TOOLKIT_ROOT_DIR}"
      - "fatal error: cuda{|_runtime|_runtime_api|_fp16}.h: No such file or directory"
    unless: ["Warning: ... nvcc was not found"]
    source: pytorch/extension-cpp#26; hpcaitech/ColossalAI#1773; DeepSpeed's op_builder; CMake; the shell
  - kind: cuda_home_missing
    level: symptom
    says: ["was requested, but nvcc was not found"]
    source: the setup.py of flash-attn and of Apex
  - kind: ninja_missing
    says:
      - Ninja is required to load C++ extension
      - "ninja{'|}: {command not found|not found}"
      - "No such file or directory: 'ninja'"
      - unable to find a build program corresponding to 'Ninja'
    source: torch/utils/cpp_extension.py; CMake; the shell
  - kind: build_out_of_memory
    says:
      - Killed signal terminated program
      - "internal compiler error: Killed"
      - "'{compiler}' died due to signal 9"
      - "cc1{|plus}: out of memory allocating"
      - "virtual memory exhausted: Cannot allocate memory"
      - "'{compiler}' died with status 0x{9|00000009}"
      - "LLVM ERROR: out of memory"
      - "{Killed|Kill} process {n} ({compiler})"
      - "{compiler} invoked oom-killer"
      - "Catastrophic error: out of memory"
      - "ptxas fatal : Memory allocation failure"
      - "unable to execute command: Killed"
      - ld terminated with signal 9
      - "FAILED: [code=137]"
      - "{nvcc|gcc|g++|c++}' failed with exit {code|status} {137|-9}"
    source: NVlabs/nvdiffrast#183; microsoft/onnxruntime#18579; gcc; clang; ninja; Linux's OOM killer
  - kind: build_out_of_memory
    needs: building
    says: ["Killed {ninja: build stopped|FAILED:|error: command|compilation terminated}", "Killed [{n}/{n}] {path}{nvcc|c++}",
           "{n} Killed {path}{cicc|nvcc|ptxas}", "Killed {make|gmake}{:|[}"]
    source: "predibase/lorax#252; Dao-AILab/flash-attention#347, #1549"
  - kind: build_out_of_memory
    needs: building
    level: symptom
    says: ["^Killed$"]
    source: Dao-AILab/flash-attention#347
  - kind: jit_build_stall
    last: true
    says:
      - Compiling {|or loading} the JIT{|-built} {name} kernel during runtime now
      - build and load the {name} kernel during runtime now
      - Using {path} as PyTorch extensions root
    source: "hpcaitech/ColossalAI#3496, #2973; torch/utils/cpp_extension.py"

  # Packages
  - kind: apex_wrong_package
    says:
      - cannot import name {'|}UnencryptedCookieSessionFactoryConfig
      - apex/{path}.py', line {n}, in ... {from pyramid|from zope|import velruse|from velruse|from cryptacular|from wtforms}
      - apex/interfaces.py ... Class advice impossible
      - "{velruse|cryptacular|pyramid|wtforms} ... (from apex"
      - "Failed building wheel for cryptacular"
      - "{Successfully installed|Downloading|Using cached} ... apex-0.9.{n}"
    source: "NVIDIA/apex#1063, #170, #474"
  - kind: apex_extension_missing
    says:
      - No module named '{apex_module}'
      - No module named {apex_module}$
      - requires cuda extensions
      - scaled_{name}softmax_cuda.so{:|} cannot open shared object file
      - apex FusedAdam but apex is not installed
      - APEX and CUDA required for fused optimizers
      - the custom CUDA extension {apex_module} module is not found
      - Attempted to call MultiTensorApply method, but MultiTensorApply is not available
      - "name '{amp_C|fused_layer_norm_cuda|fused_adam_cuda}' is not defined"
      - cannot import name '{FusedAdam|FusedLayerNorm|FusedSGD|FusedLAMB|FusedRMSNorm|MixedFusedRMSNorm}' from 'apex
      - "ModuleNotFoundError: No module named 'apex{'|.}"
      - "{Error:|Exception:} Please install apex"
    unless:
      - "{Using Python fallback|is unavailable|falling back} ... No module named '{name}'"
      - "Warning: ... ModuleNotFoundError('No module named '{name}'"
    source: "NVIDIA/apex#499, #1193; rwightman/efficientdet-pytorch#46; Megatron's tensor_parallel/layers.py"
  - kind: apex_extension_missing
    level: warning
    says:
      - apex was installed without --{cuda|cpp}_ext
      - Using Python fallback ... No module named '{apex_module}'
    source: NVIDIA/apex#86; apex/amp/scaler.py
  - kind: apex_amp_removed
    says: ["cannot import name 'amp' from 'apex'", "No module named 'apex.amp'"]
    source: huggingface/transformers#38095; NVIDIA/apex#1896
  - kind: fairseq_python_too_new
    says:
      - mutable default <class '{fairseq|hydra.conf}
      - fairseq/{path}.py ... ... ... ... mutable default <class
    source: facebookresearch/fairseq#5012
  - kind: fairseq_python_too_new
    needs: uses_fairseq
    says: ["is not allowed: use default_factory", "Object of unsupported type: '_MISSING_TYPE'"]
    source: facebookresearch/fairseq#5012; Python's dataclasses
  - kind: omegaconf_pip_metadata
    says:
      - Ignoring version {omegaconf}{|rc1} of omegaconf since it has invalid metadata
      - "omegaconf ... has invalid metadata"
      - "{invalid-installed-package|Cannot process|Error parsing dependencies of} ... omegaconf"
      - Error parsing dependencies of omegaconf
      - suffix can only be used with '==' or '!=' operators PyYAML (>=5.1.
      - No matching distribution found for omegaconf<2.1
      - hydra-core 1.0.{n} depends on omegaconf<2.1
    without: installed_omegaconf
    source: lsj2408/Graphormer-GD#6; facebookresearch/fairseq#5511; pip
  - kind: numpy_alias_removed
    says: ["module 'numpy' has no attribute '{float|int|bool|object}'"]
    source: NumPy 1.24's release notes; fairseq 0.10.2
  - kind: torch_version_unavailable
    says:
      - "{No matching distribution found for|satisfies the requirement} torch{|vision|audio}{==|>=|<|(from|$}"
      - "{No matching distribution found for|there is no version of} torch=={torch}"
      - "{No matching distribution found for|there is no version of} torch=={torch}+{variant}"
    source: pip; uv
  - kind: transformers_mismatch
    says:
      - cannot import name '{symbol}' from 'transformers
      - "ModuleNotFoundError: No module named 'transformers."
    source: ColossalAI 0.5.0's shardformer; verl 0.5.0 under transformers 5
  - kind: environment_damaged
    flag: maybe_shadowed
    says: ["AttributeError: module 'torch' has no attribute '__version__'"]
    source: Python's import system
  - kind: environment_damaged
    says: ["{ImportError|OSError}: ... : file too short"]
    source: glibc's loader
  - kind: module_gave_no_result
    says: ["Module result deserialization failed: No start of json char found"]
    source: ansible-core 2.19
  - kind: package_missing
    says: ["{ModuleNotFoundError|ImportError}: No module named '{package}'", "{ModuleNotFoundError|ImportError}: No module named {package}$"]
    source: Python's import system

  # Several GPUs, and memory
  - kind: nccl_shm_too_small
    says:
      - "posix_fallocate failed : No space left on device"
      - failed to extend /dev/shm/nccl
      - Error while creating shared memory segment
      - "/dev/shm/nccl ... No space left on device"
    source: "NVIDIA/nccl#342, #290; NVIDIA/nccl-tests#166; pytorch/ci-infra#490"
  - kind: nccl_shm_too_small
    flag: loader
    says:
      - "{insufficient|out of} shared memory{ (shm)|. Please try to raise}"
      - unable to {write to file|allocate shared memory(shm) for file} </torch_
    source: torch's DataLoader and MapAllocator
  - kind: nccl_shm_too_small
    needs: nccl
    level: symptom
    says: ["{Signal: Bus error|Caught signal 7 (Bus error|Bus error (core dumped)|Signal 7 (SIGBUS)|Fatal Python error: Bus error}"]
    source: NVIDIA/nccl#983; NVIDIA/nccl-tests#143
  - kind: imex_missing
    says:
      - is available but not working on this system. Check the IMEX
    source: NVIDIA/nccl src/mnnvl.cc
  - kind: nccl_memlock
    says:
      - Call to ibv_{reg_mr|reg_mr_iova2|reg_dmabuf_mr|create_cq|create_qp} failed
      - "{ibv_reg_mr|ibv_create_cq|ibv_create_qp|ibv_exp_reg_mr}( ... failed: Cannot allocate memory"
      - Please set max locked memory (ulimit -l)
      - RLIMIT_MEMLOCK is {n} bytes
      - "{Unable to register memory|fi_mr_reg failed} ... Cannot allocate memory"
      - error while trying to allocate some locked memory
      - "Failed to create a completion queue (CQ)"
      - "{Couldn't allocate MR|Couldn't create CQ|Failed to register memory region}"
      - "{wrap_ibv_reg_mr|ibv_reg_mr|ibv_reg_mr_iova2} failed"
    unless: ["failed with error {Invalid argument|Bad address|Operation not supported|No such device}"]
    source: "NVIDIA/nccl#380; NVIDIA/nccl-tests#206; openucx/ucx#8229, #6264; libibverbs; Open MPI"
  - kind: nccl_wrong_interface
    says:
      - no socket interface found
      - "{NET/Socket|NET/IB|Net} : {no interface found|No usable listening interface|No IP interface found}"
      - No interface found in the same subnet
      - "{socketStartConnect:|socketPollConnect:|Net :|WARN} Connect to {address}<{n}> {failed|returned}"
      - "{socketStartConnect|socketPollConnect} ... {No route to host|Network is unreachable|Connection timed out}"
      - verify NCCL_OOB_NET_IFNAME
      - "ncclSocketInit: connecting to address ... is neither AF_INET"
      - no NCCL_SOCKET_IFNAME interface found
      - "socketFinalizeAccept: wrong type"
      - Gloo connectFullMesh failed with ... remote=[127.0.
      - Gloo connectFullMesh failed with ... ] no error
      - "WARN Call to connect {failed|timeout} : {No route to host|Network is unreachable|Connection timed out}"
      - "WARN Call to bind failed : Cannot assign requested address"
      - "Unable to find address for: {interface}"
    unless: ["Connect to {address}<{n}> {failed :|returned} Connection refused"]
    source: "EvolvingLMMs-Lab/open-r1-multimodal#7; NVIDIA/nccl#929, #331; NVIDIA/nccl-tests#15, #162; Gloo"
  - kind: nccl_wrong_interface
    level: symptom
    says: ["{WARN Connect to|WARN Call to connect|socketPollConnect|socketStartConnect} ... Connection refused"]
    needs: nccl
    source: "horovod/horovod#789: also what the other ranks say when one has died"
  - kind: nccl_wrong_interface
    level: symptom
    needs: virtual_interface
    says: ["{unhandled system error|ncclSystemError|Watchdog caught collective operation timeout|WARN Call to connect}"]
    source: NVIDIA/nccl#286; horovod/horovod#310
  - kind: nccl_p2p_hang
    says:
      - "nvidia {bus}: AMD-Vi: Event logged [IO_PAGE_FAULT"
      - doesn't support faster communication broadband via P2P
      - peer access is not supported between these two devices
      - "{cudaErrorPeerAccessUnsupported|CUDA_ERROR_PEER_ACCESS_UNSUPPORTED}"
    source: pytorch/pytorch#13045; cocktailpeanut/fluxgym#283; ray-project/ray_lightning#24; sgl-project/sglang#531
  - kind: nccl_p2p_hang
    needs: nvidia
    level: symptom
    says: ["AMD-Vi: Event logged [IO_PAGE_FAULT", "DMAR: [DMA {Write|Read} ... fault reason", "ACSCtl: SrcValid+ TransBlk- ReqRedir+"]
    source: "NVIDIA/nccl#257, #606, #2079; Linux's IOMMU drivers"
  - kind: nccl_p2p_hang
    level: symptom
    flag: early
    says: ["collective operation timeout: WorkNCCL(SeqNum={sequence},"]
    when: sequence < 10
    without: between_hosts
    source: NovaSky-AI/SkyRL#325
  - kind: nccl_p2p_hang
    level: symptom
    needs: peer_to_peer
    says: ["collective operation timeout: WorkNCCL(OpType", "BUG: soft lockup"]
    without: between_hosts
    source: NVIDIA/nccl#631; NVIDIA/nccl-tests#117
  - kind: nccl_timeout
    level: symptom
    says: [Watchdog caught collective operation timeout]
    source: torch's ProcessGroupNCCL.cpp
  - kind: nccl_failure
    level: symptom
    says:
      - "NCCL error in: "
      - "nccl{System|Internal|UnhandledCuda|Remote}Error: "
      - "{ncclInvalidUsage: |Test NCCL failure|NCCL error: unhandled}"
    source: torch's NCCLUtils; nccl-tests
  - kind: cuda_out_of_memory
    says:
      - CUDA out of memory. Tried to allocate {asked}
      - Tried to allocate {asked} ... {total capacity of|total capacty of} {capacity}
      - Tried to allocate {asked} (GPU {n}; {capacity} total capacity
      - CUDA out of memory
      - "{CUDA error:|CUDA error|Cuda failure '|Cuda failure 2 '|cuda runtime error (2) :|[CUDA]:|cudaMalloc failed:|CUDA failed with error} out of memory"
      - "{CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|CUBLAS_STATUS_ALLOC_FAILED|CUDNN_STATUS_ALLOC_FAILED}"
      - "{torch|cuda|cuda.memory}.OutOfMemoryError: "
      - OOM when allocating tensor with shape
      - "RESOURCE_EXHAUSTED: Out of memory"
      - No available memory for the cache blocks
      - "Not enough memory. Please try to increase --mem-fraction-static"
      - "Error out of memory at line"
      - "cuda{Malloc|MallocAsync} ... failed: out of memory"
      - is less than desired GPU memory utilization
    unless:
      - "{may|might|can|could|will} {lead to|cause|result in} CUDA out of memory"
      - "{avoid|prevent|If you see|If you encounter|If you get|If you run into|If you hit} {|a|'}CUDA out of memory"
    source: richard-peng-xia/MMed-RAG#38; torch's CUDACachingAllocator.cpp; NCCL; TensorFlow; vLLM

# What a log says of its host, wherever it says it.
clues:
  - says: ["Driver Version: {driver}", "(UUID: GPU-", "GPU models and configuration", "Is debug build: "]
    flag: probe
    source: nvidia-smi; torch.utils.collect_env
  - says: ["NVIDIA UNIX {x86_64|aarch64} Kernel Module {driver}", "NVIDIA UNIX Open Kernel Module for {x86_64|aarch64} {driver}"]
    flag: driver_loaded
    source: the kernel module
  - says:
      - Your {gpu} GPU has compute capability {capability}
      - Found {gpu} which is too old
      - Found GPU{n} {gpu} which is of {cuda capability|compute capability (CC)} {capability}
      - your device is of CUDA capability {capability}
      - cudaDriverVersion {cuda_code}
      - Cuda compilation tools, release {nvcc}
      - /cuda-{nvcc}/{bin|include|targets}/
      - "{PyTorch version:|torch.__version__ =} {torch}"
      - "{PyTorch version:|torch.__version__ =|torch==|torch-} {torch}+{variant}"
      - "CUDA used to build PyTorch: {cuda}"
      - python{python}/{site|dist}-packages
      - "{ldd (GNU libc)|Libc version: glibc-} {glibc}"
      - NCCL_SOCKET_IFNAME set {by environment|} to {interface}$
    source: vLLM; torch; NCCL; nvcc; glibc
  - {flag: nvidia, says: [nvidia, "NVRM:", NCCL], source: any mention}
  - {flag: nccl, says: [NCCL], source: any mention}
  - {flag: secure_boot, says: ["Secure{|-}Boot {|is} enabled"], source: mokutil; Linux}
  - {flag: no_nvswitch, says: [NV_WARN_NOTHING_TO_DO], source: data-infra/cube-studio#29}
  - {flag: building, says: ["ninja: build stopped", "nvcc -", "Building wheel for", "running build_ext", "-D_GLIBCXX_USE_CXX11_ABI"], source: ninja; pip}
  - {flag: peer_to_peer, says: ["via P2P/{IPC|CUMEM|direct}"], source: NCCL}
  - {flag: between_hosts, says: ["{[send]|[receive]} via NET/"], source: NCCL}
  - flag: virtual_interface
    says: ["Bootstrap : Using {|[0]}{docker0|lo:|virbr|br-|veth}", "NET/Socket : Using ... ]{docker0|lo:|virbr|br-|veth|flannel|cni0}"]
    source: NVIDIA/nccl#697
  - {flag: installed_omegaconf, says: ["Successfully installed ... omegaconf-2"], source: pip}
  - {flag: uses_verl, says: ["/verl/{trainer|workers|utils|single_controller}/"], source: tracebacks}
  - {flag: uses_fairseq, says: ["fairseq{/|_cli|.dataclass}"], source: tracebacks}
  - {flag: uses_vllm, says: ["/vllm/"], source: tracebacks}
  - {flag: uses_colossalai, says: [colossalai], source: tracebacks}
