"""Short logs for the doctor's tests: a kind, a log, and words that the cause or the fix must hold."""
# ruff: noqa: E501

SITE = "/srv/env/lib/python3.10/site-packages"
NCCL = "gpu3:77:91 [1] "
# fmt: off
FAULTS = [
    ("gpu_fell_off_bus", "[ 90.1] NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.", "0000:3b:00"),
    ("gpu_fell_off_bus", "Unable to determine the device handle for GPU0000:5E:00.0: Unknown Error", "0000:5E:00.0"),
    ("gpu_hardware_error", "RuntimeError: CUDA error: uncorrectable ECC error encountered", "replaced"),
    ("secure_boot_rejects_module", "modprobe: ERROR: could not insert 'nvidia': Key was rejected by service", "mokutil"),
    ("driver_lacks_gpu", "NVRM: installed in this system is not supported by the\nNVRM: NVIDIA 590.48.01", "branch"),
    ("driver_library_mismatch", "NVRM: API mismatch: the client has the version 550.127.05, but\n"
     "NVRM: this kernel module has the version 550.90.07.", "module is 550.90.07 and the driver's libraries are 550.127"),
    ("driver_not_loaded", "modprobe: FATAL: Module nvidia not found in directory /lib/modules/6.8.0-51-generic",
     "6.8.0-51-generic"),
    ("fabric_manager_missing", "fabric manager NVIDIA GPU driver interface version 550.54.15 doesn't match with driver "
     "version 550.90.07.", "nvidia-fabricmanager 550.90.07"),
    ("driver_too_old", "RuntimeError: The NVIDIA driver on your system is too old (found version 12020).", "CUDA 12.2"),
    ("driver_too_old", "CUDA error: CUDA driver version is insufficient for CUDA runtime version", "Upgrade"),
    ("no_kernel_image", "RuntimeError: CUDA error: no kernel image is available for execution on the device", "--gpu"),
    ("no_kernel_image", "Tesla P40 with CUDA capability sm_61 is not compatible with the current PyTorch installation.",
     "(6.1)"),
    ("no_kernel_image", "Found GPU0 Tesla P4 which is of cuda capability 6.1.\n  Minimum and Maximum cuda capability "
     "supported by this version of PyTorch is\n  (7.0) - (12.0)", "(6.1)"),
    ("no_kernel_image", "binaries: libtorch_cuda.so holds sm_75 sm_80, none of which runs on 6.1", "(6.1)"),
    ("environment_damaged", "AttributeError: module 'torch' has no attribute '__version__'", "gpufleet apply"),
    ("environment_damaged", f"ImportError: {SITE}/torch/lib/libc10.so: file too short", "missing or empty"),
    ("module_gave_no_result", "Module result deserialization failed: No start of json char found", "df /tmp"),
    ("imex_missing", f"{NCCL}NCCL WARN MNNVL (cliqueSize 8) is available but not working on this system. Check the IMEX "
     "channel configuration", "nvidia-imex"),
    ("cpu_build", "AssertionError: Torch not compiled with CUDA enabled", "CUDA build"),
    ("bf16_unsupported", "ValueError: Bfloat16 is only supported on GPUs with compute capability of at least 8.0. Your "
     "Tesla P40 GPU has compute capability 6.1.", "Use float32"),
    ("bf16_unsupported", "ptxas /tmp/a.ptx, line 9; error : Feature '.bf16' requires .target sm_80 or higher", "float16"),
    ("flash_attn_unsupported", "RuntimeError: Expected is_sm90 || is_sm8x || is_sm75 to be true, but got false.", "sdpa"),
    ("triton_gpu_too_old", "LLVM ERROR: Cannot select: intrinsic %llvm.nvvm.shfl.sync.bfly.i32", "TORCHDYNAMO_DISABLE=1"),
    ("triton_gpu_too_new", "'sm_120' is not a recognized processor for this target (ignoring processor)\n"
     "LLVM ERROR: Cannot select: intrinsic %llvm.nvvm.shfl.sync.bfly.i32", "(12.0)"),
    ("triton_shared_memory", "OutOfResources: out of resource: shared memory, Required: 81920, Hardware limit: 49152. "
     "Reducing block sizes may help.", "49152 bytes"),
    ("library_shadowed", f"ImportError: {SITE}/torch/lib/libtorch_cuda.so: undefined symbol: ncclCommRegister", "unset"),
    ("nvjitlink_mismatch", "ImportError: libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version "
     "libnvJitLink.so.12", "nvidia-nvjitlink-cu12>=12.1"),
    ("cudnn_mismatch", "cuDNN version incompatibility: PyTorch was compiled  against (9, 10, 2) but found runtime version "
     "(9, 1, 0).", "cuDNN 9.10.2, and 9.1.0"),
    ("cudnn_mismatch", "Could not load library libcudnn_cnn_train.so.8. Error: /usr/lib/libcudnn_cnn_train.so.8: undefined "
     "symbol: _ZN5cudnn3cnn5inferE, version libcudnn_cnn_infer.so.8", "LD_LIBRARY_PATH"),
    ("cuda_library_missing", "ImportError: libcudart.so.11.0: cannot open shared object file: No such file or directory",
     "nvidia-cuda-runtime-cu11"),
    ("cuda_library_missing", "OSError: libcudart.so.10.1: cannot open shared object file: No such file", "CUDA 10 runtime"),
    ("flash_attn_abi_mismatch", f"PyTorch version: 2.6.0+cu124\nImportError: {SITE}/flash_attn_2_cuda.cpython-310-x86_64-"
     "linux-gnu.so: undefined symbol: _ZN3c105ErrorC2ENS_14SourceLocationE", "torch2.6"),
    ("extension_abi_mismatch", f"ImportError: {SITE}/vllm/_C.abi3.so: undefined symbol: _ZN5torch3jit17parseSchemaE", "vllm"),
    ("glibc_too_old", "ImportError: /lib64/libm.so.6: version `GLIBC_2.29' not found (required by x.so)", "glibc 2.29"),
    ("glibcxx_too_old", "ImportError: libstdc++.so.6: version `GLIBCXX_3.4.32' not found", "libstdcxx-ng>=13"),
    ("numpy_abi", "A module that was compiled using NumPy 1.x cannot be run in\nNumPy 2.2.6 as it may crash.", "2.2.6"),
    ("numpy_abi", "RuntimeError: module compiled against API version 0x10 but this version of numpy is 0xe", "--upgrade"),
    ("numpy_alias_removed", "AttributeError: module 'numpy' has no attribute 'float'.", "numpy<1.24"),
    ("cuda_version_mismatch", "The detected CUDA version (12.4) mismatches the version that was used to compile\n"
     "PyTorch (11.8). Please make sure to use the same CUDA versions.", "the CUDA 11.8 toolkit"),
    ("host_compiler_unsupported", "host_config.h:139:2: error: #error -- unsupported GNU version! gcc versions later than "
     "11 are not supported!", "g++-11"),
    ("nvcc_unsupported_arch", "nvcc fatal   : Unsupported gpu architecture 'compute_120'", "CUDA 12.8 or later"),
    ("nvcc_unsupported_arch", "nvcc fatal   : Unsupported gpu architecture 'compute_61'", "CUDA 12.9 or older"),
    ("cuda_intrinsic_undefined", 'warp.cu(31): error: identifier "__shfl_sync" is undefined', "CUDA_HOME"),
    ("cuda_home_missing", "FileNotFoundError: [Errno 2] No such file or directory: '/opt/cuda/bin/nvcc'", "CUDA_HOME"),
    ("ninja_missing", "RuntimeError: Ninja is required to load C++ extensions", "install ninja"),
    ("build_out_of_memory", "nvcc error   : 'cicc' died due to signal 9 (Kill signal)", "MAX_JOBS=1"),
    ("build_out_of_memory", "[2/49] nvcc -c a.cu -o a.o\nKilled\nninja: build stopped: subcommand failed.", "MAX_JOBS=1"),
    ("jit_build_stall", "[extension] Compiling the JIT cpu_adam_x86 kernel during runtime now", "torch_extensions"),
    ("apex_wrong_package", "ImportError: cannot import name 'UnencryptedCookieSessionFactoryConfig'", "uninstall apex"),
    ("apex_extension_missing", "ModuleNotFoundError: No module named 'amp_C'", "amp_C"),
    ("apex_extension_missing", "ImportError: cannot import name 'FusedAdam' from 'apex.optimizers'", "FSDP needs no Apex"),
    ("apex_extension_missing", "Warning:  apex was installed without --cuda_ext.  FusedAdam will be unavailable.", "CUDA_EXT"),
    ("cuda_home_missing", "unable to execute u':/opt/cuda:/opt/cuda-9.0/bin/nvcc': Not a directory", "CUDA_HOME"),
    ("driver_not_loaded", "WARNING: The NVIDIA Driver was not detected.  GPU functionality will not be available.", "--gpus all"),
    ("nccl_wrong_interface", f"{NCCL}NCCL INFO NET/Socket : Using [0]bond0:192.0.2.1<0> [1]br-05ab815f:172.19.0.1<0>\n"
     "ncclSystemError: System call (socket, malloc, munmap, etc) failed.", "NCCL_SOCKET_IFNAME"),
    ("cpu_build", "RuntimeError: Distributed package doesn't have NCCL built in", "CUDA build"),
    ("cpu_build", "AttributeError: module 'torch._C' has no attribute '_cuda_setDevice'", "CUDA build"),
    ("cuda_library_missing", "ValueError: libcublas.so.*[0-9] not found in the system path ['/x']", "nstall"),
    ("nccl_wrong_interface", "RuntimeError: Gloo connectFullMesh failed with [tcp/pair.cc:144] no error", "SOCKET_IFNAME"),
    ("apex_amp_removed", "ImportError: cannot import name 'amp' from 'apex' (unknown location)", "transformers"),
    ("fairseq_python_too_new", "ValueError: mutable default <class 'fairseq.dataclass.configs.DatasetConfig'> for field",
     "3.10 or older"),
    ("omegaconf_pip_metadata", "WARNING: Ignoring version 2.0.5 of omegaconf since it has invalid metadata:", "pip<24.1"),
    ("torch_version_unavailable", "ERROR: No matching distribution found for torch==2.3.0+cu124", "for cu118, cu121, cpu"),
    ("transformers_mismatch", f'File "{SITE}/colossalai/x.py", line 3\n'
     "ImportError: cannot import name 'LlamaSdpaAttention' from 'transformers.models.llama'", "transformers==4.51.3"),
    ("package_missing", "ModuleNotFoundError: No module named 'vllm'", "rollout.name=hf"),
    ("package_missing", "ModuleNotFoundError: No module named 'verl'", "verl is on PyPI"),
    ("nccl_memlock", f"{NCCL}NCCL WARN Call to ibv_reg_mr_iova2 failed with error Cannot allocate memory", "unlimited"),
    ("nccl_shm_too_small", f"{NCCL}NCCL WARN Error: failed to extend /dev/shm/nccl-Ab1 to 9637892 bytes", "--shm-size"),
    ("nccl_wrong_interface", f"{NCCL}NCCL WARN socketStartConnect: Connect to 192.0.2.9<4001> failed : No route to host",
     "192.0.2.9"),
    ("nccl_p2p_hang", "Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1, OpType=ALLREDUCE", "P2P_DISABLE=1"),
    ("nccl_timeout", "Watchdog caught collective operation timeout: WorkNCCL(SeqNum=90412, OpType=ALLREDUCE", "ranks"),
    ("nccl_failure", "DistBackendError: NCCL error in: NCCLUtils.hpp:275, unhandled system error", "NCCL_DEBUG=INFO"),
    ("cuda_out_of_memory", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.50 GiB. GPU 2 has a total "
     "capacity of 23.64 GiB of which", "23.64"),
]
HARMLESS = [
    "",
    "If you run into CUDA out of memory errors, reduce the batch size.",
    "step 10 | loss 2.31 | 0 killed, 0 skipped | peak CUDA memory 11 GiB",
    f"{NCCL}NCCL INFO NET/Plugin: Plugin load returned 2 : libnccl-net.so: cannot open shared object file: No such file",
    f"{NCCL}NCCL INFO Channel 00 : 0[0] -> 1[1] via P2P/IPC\n{NCCL}NCCL INFO P2P is disabled between connected GPUs 1 and 0",
    "nvidia: module verification failed: signature and/or required key missing - tainting kernel\nSecure boot enabled",
    "modprobe: ERROR: could not insert 'vboxdrv': Key was rejected by service",
    "The detected CUDA version (12.1) has a minor version mismatch with the version that was used to compile PyTorch (12.4).",
    "Installed CUDA version 12.1 does not match the version torch was compiled with 12.4 but since the APIs are compatible",
    "Found GPU0 NVIDIA GB10 which is of cuda capability 12.1.\nMinimum and Maximum cuda capability supported by this "
    "version of PyTorch is\n(8.0) - (12.0)",
    "W dso_loader.cc:64] Could not load dynamic library 'libnvinfer.so.7'; dlerror: libnvinfer.so.7: cannot open shared "
    "object file: No such file or directory",
    "W dso_loader.cc:64] Could not load dynamic library 'libcudart.so.11.0'; dlerror: libcudart.so.11.0: cannot open shared "
    "object file: No such file or directory\nI cudart_stub.cc:29] Ignore above cudart dlerror if you do not have a GPU",
    f"UserWarning: Failed to load image Python extension: '{SITE}/torchvision/image.so: undefined symbol: _ZN3c104warnE'",
    "UserWarning: Apex is not installed. Falling back to Torch Norm",
    "UserWarning: Tesla T4 does not support bfloat16 compilation natively, skipping",
    "INFO Cannot use FlashAttention-2 backend for Volta and Turing GPUs.\nINFO Using XFormers backend.",
    "RuntimeWarning: numpy.ufunc size changed, may indicate binary incompatibility. Expected 192 from C header, got 216",
    "Runtime error during autotuning: out of resource: shared memory, Required: 131072, Hardware limit: 101376. Reducing "
    "block sizes or `num_stages` may help.. Ignoring this choice.",
    "DEPRECATION: omegaconf 2.0.6 has a non-standard dependency specifier PyYAML>=5.1.*. pip 24.1 will enforce this",
    "[extension] Compiling the JIT cpu_adam_x86 kernel during runtime now\n[extension] Time taken to compile: 31 seconds",
    "nvcc warning : Support for offline compilation for architectures prior to '<compute/sm/lto>_75' will be removed",
    "No CUDA runtime is found, using CUDA_HOME='/usr/local/cuda'",
]
# fmt: on
