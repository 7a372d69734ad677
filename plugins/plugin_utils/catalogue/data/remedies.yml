---
# The cause and the fix of each kind of finding. docs/how-to/doctor.md explains the keys.
# A sentence is left out when one of its values is not known. Of a list of sentences, the first that can be filled is used.
unknown_host: For exact pins, add --gpu NAME and --driver VERSION, or run `gpufleet doctor` on the host.

kinds:
  - kind: gpu_fell_off_bus
    cause:
      - - The GPU at {bus} stopped answering on the PCIe bus.
        - A GPU stopped answering on the PCIe bus.
      - The fault is in power, cooling, the slot or the card, not in the software.
    fix:
      - Drain the host and power-cycle it; a reboot may not be enough.
      - If it recurs, reseat the card, check its power cables, riser and cooling, and try it in another slot.
    source: NVIDIA, Xid Errors (79)

  - kind: gpu_hardware_error
    follows: [gpu_fell_off_bus, driver_lacks_gpu]
    cause:
      - - The GPU at {bus} reports a fault in its memory, links or firmware.
        - A GPU reports a fault in its memory, links or firmware.
    fix: ["Drain the host, reboot it and run `nvidia-smi -q -d ECC,ROW_REMAPPER`. If it recurs, have the card replaced."]
    source: NVIDIA, Xid Errors

  - kind: secure_boot_rejects_module
    cause: ["The kernel refuses the NVIDIA module: under Secure Boot it loads only modules signed with an enrolled key."]
    fix:
      - Enrol the key that DKMS signs with (`sudo mokutil --import /var/lib/dkms/mok.pub`; on Ubuntu
        /var/lib/shim-signed/mok/MOK.der) and confirm it at the next boot.
      - Or install the distribution's signed modules, or turn Secure Boot off. `mokutil --sb-state` shows its state.
    source: saidsay-so/acpi_ec#18; NVIDIA/gpu-operator#1142

  - kind: driver_lacks_gpu
    cause:
      - The installed driver branch, or its kind of kernel module, does not drive this GPU.
    fix:
      - - "Way out: {way_out}."
        - Install driver branch {best_driver}, with the kernel module that `gpufleet plan` names.
        - Install the branch and kernel module that `gpufleet plan --gpu NAME` recommends for the card.
    source: NVIDIA, Driver Installation Guide, Kernel Modules

  - kind: driver_library_mismatch
    cause:
      - - The loaded kernel module is {driver} and the driver's libraries are {library_version}.
        - The driver's libraries are {library_version}, and the loaded kernel module is of another release.
        - The loaded kernel module and the driver's libraries are of different releases.
      - The driver is half upgraded, or a container brings a libcuda of its own.
    fix:
      - Reboot, which loads the new module.
      - - If it stays, reinstall the driver so that module and libraries are both {library_version}, from one source.
        - If it stays, reinstall the driver so that module and libraries have one version, from one source.
      - In a container, take /usr/local/cuda/compat off the library path.
    source: tinygrad/open-gpu-kernel-modules#47

  - kind: driver_not_loaded
    follows: [gpu_fell_off_bus, secure_boot_rejects_module, driver_lacks_gpu, driver_library_mismatch]
    cause:
      - - "{nouveau}Another driver, usually nouveau, holds the GPU, so NVIDIA's module cannot."
        - The NVIDIA kernel module was not built for the running kernel, {kernel}.
        - The NVIDIA driver is not loaded. It is not installed, or was not rebuilt after a kernel upgrade.
    fix:
      - - "{nouveau}Put `blacklist nouveau` in /etc/modprobe.d, rebuild the initramfs and reboot."
        - Install the running kernel's headers and the driver with DKMS (`sudo dkms autoinstall` if it is there), then
          `sudo modprobe nvidia`. If that fails, give `dmesg` to `gpufleet doctor`.
      - Branch {best_driver} suits {gpu}.
      - A container needs `--gpus all`.
    source: NVIDIA/nvidia-docker#365

  - kind: driver_failed
    cause: ["nvidia-smi fails or hangs, so the driver does not work."]
    fix: ["Run `sudo dmesg | gpufleet doctor` for the reason. A container that has lost its GPUs must be restarted."]
    source: nvidia-smi's own output

  - kind: next_kernel_lacks_module
    cause: ["The kernel {kernel} boots next and has no NVIDIA module, so the GPUs would be gone after a reboot."]
    fix: ["Do not reboot yet. `gpufleet apply` installs that kernel's headers and builds the module."]
    source: dell/dkms, which skips a kernel that has no headers

  - kind: driver_service_failed
    follows: [driver_not_loaded, driver_library_mismatch]
    cause: ["The driver's service {service} is not running."]
    fix: ["`journalctl -u {service}` says why. Once that is mended, `gpufleet apply` starts it."]
    source: systemd's state of the unit

  - kind: fabric_manager_missing
    follows: [driver_not_loaded]
    cause:
      - - Fabric Manager {manager} does not start under driver {driver}.
        - Fabric Manager is not running, or was restarted under running GPUs, which needs a reboot.
      - On a host with NVSwitch, CUDA cannot start without it.
    fix:
      - - Install nvidia-fabricmanager {driver}, the driver's exact version,
        - Install nvidia-fabricmanager in the driver's exact version,
      - and run `sudo systemctl enable --now nvidia-fabricmanager`. B200 boards also need nvlsm.
    source: NVIDIA, Fabric Manager User Guide

  - kind: driver_too_old
    follows: [driver_library_mismatch, driver_not_loaded]
    solve: &keep [python, torch]
    cause:
      - - "{ptx}The driver is older than the toolkit that built a kernel, and cannot compile or load its code."
        - Driver {driver} is too old for CUDA {cuda}, which needs {driver_floor}.
        - The driver supports CUDA up to {driver_cuda}, and the program was built for a newer one.
        - The program needs CUDA {cuda}, and the driver is too old for it.
        - The driver is too old for the CUDA that the program was built for.
    fix:
      - - Upgrade the driver to {driver_floor} or later, or install a build for an older CUDA.
        - Upgrade the driver, or install a build for CUDA {driver_cuda} or older.
        - Upgrade the driver, or install a build for the CUDA version that nvidia-smi shows, or an older one.
      - "{plan}"
    source: NVIDIA, CUDA Compatibility

  - kind: no_kernel_image
    solve: *keep
    cause:
      - - "{extension} holds no code for {gpu}."
        - "{in_torch}This build of torch holds no code for {gpu}."
        - "{in_torch}This build of torch holds no code for the GPU."
        - Torch or a compiled extension holds no code for {gpu}.
        - Torch or a compiled extension holds no code for this GPU's architecture.
    fix:
      - - Rebuild {extension} from source with TORCH_CUDA_ARCH_LIST='{arch_list}', or do without it if it has dropped this GPU.
        - "{in_torch}Install a build of torch that has code for the GPU; TORCH_CUDA_ARCH_LIST does not change a wheel."
        - If the failing kernel is an extension's, rebuild that from source with TORCH_CUDA_ARCH_LIST='{arch_list}'.
          If it is torch's, install another build; the variable does not change a wheel.
        - If the failing kernel is an extension's, rebuild that from source with TORCH_CUDA_ARCH_LIST set to the GPU's
          compute capability. If it is torch's, install another build; the variable does not change a wheel.
      - "{uses_vllm}vLLM's wheels have no code below compute capability 7.0; there verl needs rollout.name=hf."
      - ["{extension_only}", "{plan}"]
    source: NVIDIA, CUDA compatibility guides; vllm-project/vllm#19542

  - kind: cpu_build
    solve: *keep
    cause:
      - - torch {torch} is a build for the CPU alone, so {gpu} stays idle.
        - This torch is a build for the CPU alone.
    fix: [Install a CUDA build of torch., "{plan}"]
    source: torch/cuda/__init__.py

  - kind: bf16_unsupported
    follows: [driver_not_loaded, driver_too_old, cpu_build]
    solve: *keep
    cause:
      - - bfloat16 needs compute capability 8.0, and the job asks for it on {gpu}.
        - The job asks for bfloat16, which needs a GPU of compute capability 8.0 (Ampere) or later.
    fix:
      - - "{uses_verl}verl fixes bfloat16 in its code, so overrides are not enough: `gpufleet apply --stack verl`
          installs a release that is patched for older cards."
        - Use {old_dtype} in place of bfloat16 (`--dtype {old_dtype}` in vLLM, `torch_dtype` and `bf16=False` in Transformers).
        - Use float16 in place of bfloat16 (`--dtype float16` in vLLM, `fp16=True` in Transformers), or float32 on
          compute capability 6.1, where float16 is slow.
      - "{uses_verl}{plan}"
    source: verl-project/verl#985; vLLM's dtype check

  - kind: flash_attn_unsupported
    cause:
      - - FlashAttention has no kernels for {gpu}.
        - FlashAttention has no kernels for this GPU.
      - Version 2 needs compute capability 8.0, and version 3 needs 9.0.
    fix:
      - Set attn_implementation to sdpa or eager, and below 8.0 uninstall flash-attn so that nothing picks it up.
      - "{uses_verl}verl 0.5.0 has no such option: `gpufleet apply --stack verl` installs it patched."
    source: flash-attn README

  - kind: triton_gpu_too_old
    cause:
      - - Triton, which torch.compile uses, needs compute capability 7.0, and this is {gpu}.
        - Triton, which torch.compile uses, needs compute capability 7.0, and this GPU is older.
    fix: ["Run without Triton: set TORCHDYNAMO_DISABLE=1, and turn off the options that use Triton kernels. Or use a newer GPU."]
    source: torch/_inductor/scheduler.py; vllm-project/vllm#4438

  - kind: triton_gpu_too_new
    solve: [python]
    cause: [["This Triton is older than {gpu} and cannot compile for it.", This Triton is older than the GPU.]]
    fix: ["Upgrade torch, which brings a newer Triton.", "{plan}"]
    source: triton-lang/triton#6087

  - kind: triton_shared_memory
    cause:
      - - A Triton kernel wants {wanted} bytes of shared memory per block, and this GPU has {limit}.
        - A Triton kernel wants more shared memory per block than this GPU has.
    fix:
      - - Lower the kernel's num_stages or block sizes until it needs at most {limit} bytes.
        - Lower the kernel's num_stages or block sizes.
      - The limit is the hardware's, and no variable raises it.
      - "{uses_vllm}In vLLM, turn off prefix caching and chunked prefill."
      - "{uses_verl}In verl on old cards, use rollout.name=hf."
    source: vllm-project/vllm#11584; NVIDIA, CUDA Programming Guide, compute capabilities

  - kind: library_shadowed
    cause:
      - - "{folder} is on LD_LIBRARY_PATH, and its libraries are loaded in place of those that torch was built with."
        - CUDA libraries of different releases are loaded together, usually because LD_LIBRARY_PATH leads to another CUDA.
    fix:
      - - Take {folder} off LD_LIBRARY_PATH. torch's wheels bring their own libraries and need no such setting.
        - "`unset LD_LIBRARY_PATH`, or take CUDA's folders off it. If it stays, `{pip} install --force-reinstall` torch."
    source: ld.so(8)

  - kind: mixed_cuda_wheels
    cause: ["The environment holds wheels for different CUDA releases. Some of them write the same files."]
    fix:
      - Run `{pip} uninstall {strays}`.
      - Then restore torch's own with `{pip} install --force-reinstall --no-deps {wanted_wheels}`.
      - Reinstall {rebuilt} in a build for CUDA {cuda}.
    source: the wheels' RECORD files

  - kind: nvjitlink_mismatch
    follows: [library_shadowed, mixed_cuda_wheels]
    cause:
      - - cuSPARSE needs libnvJitLink {nvjitlink}, and an older one is loaded first.
        - An older libnvJitLink is loaded ahead of the one that cuSPARSE needs.
      - It usually comes from a CUDA toolkit on LD_LIBRARY_PATH.
    fix:
      - "`unset LD_LIBRARY_PATH`, or take the toolkit's lib64 off it."
      - If it stays, run `{pip} install '{nvjitlink_wheel}>={nvjitlink}'`.
    source: pytorch/pytorch#131312

  - kind: cudnn_mismatch
    follows: [library_shadowed, mixed_cuda_wheels]
    cause:
      - - The program was built with cuDNN {cudnn_built}, and {cudnn_found} is loaded.
        - The cuDNN that is loaded, or a part of it, is not the release that the program was built with.
    fix:
      - Take the other cuDNN's folder off LD_LIBRARY_PATH, so that the wheel's own is loaded.
      - - Or install cuDNN {cudnn_built} there.
        - Or remove the system's cuDNN.
    source: gladiaio/gladia#928; pytorch/pytorch#185512

  - kind: cuda_library_missing
    cause:
      - - "{of_torch}An extension needs {torch_library}, which this torch lacks: it was built for another torch or CUDA."
        - "{library} belongs to CUDA {library_cuda}, and is in no folder that the loader searches."
        - "{library} is in no folder that the loader searches."
        - A CUDA library is in no folder that the loader or the linker searches.
    fix:
      - - "{of_torch}Install a CUDA build of torch, and reinstall the extension in a build for it."
        - Run `{pip} install {wheel}`. If it is still not found, add site-packages/{wheel_folder} to LD_LIBRARY_PATH.
        - Install the CUDA {library_cuda} runtime and add its lib64 to LD_LIBRARY_PATH.
        - Install the library and add its folder to LD_LIBRARY_PATH, and for a build to LIBRARY_PATH.
      - If torch is built for another CUDA than {library_cuda}, reinstall instead the package that asks for it, in a build
        for torch's CUDA.
    source: ld.so(8); NVIDIA's wheels

  - kind: flash_attn_abi_mismatch
    cause:
      - - flash-attn was compiled against another release or C++ ABI than that of torch {torch}.
        - flash-attn was compiled against another release or C++ ABI of torch than the installed one.
    fix:
      - "Compile it against the installed torch: `FLASH_ATTENTION_FORCE_BUILD=TRUE {pip} install --force-reinstall --no-deps
        --no-build-isolation --no-cache-dir flash-attn`."
      - - Or take the wheel whose name has torch{torch_series} and cxx11abi{abi}.
        - Or take the wheel whose name has torch{torch_series} and torch's cxx11abi.
        - Or take the wheel whose name has your torch release and its cxx11abi (`torch.compiled_with_cxx11_abi()`).
    source: Dao-AILab/flash-attention#931

  - kind: extension_abi_mismatch
    cause:
      - - "{extension} was compiled against another release, CUDA or C++ ABI than that of torch {torch}."
        - "{extension} was compiled against another release or C++ ABI of torch than the installed one."
        - An extension was compiled against another release or C++ ABI of torch than the installed one.
    fix:
      - - Run `{pip} install {companion_pin} torch=={torch}`.
        - Install the release of it that was made for this torch, or compile it again with `{pip} install --force-reinstall
          --no-deps --no-build-isolation --no-cache-dir`.
    source: pytorch/pytorch#51039

  - kind: glibc_too_old
    solve: *keep
    cause:
      - - A binary needs glibc {glibc_needed}, and the host has {glibc}.
        - A binary needs glibc {glibc_needed}, which is newer than the host's.
        - The package's wheels need a newer glibc than the host's.
    fix:
      - Build that package on this host (`pip install --no-binary`), take an older wheel, or use a container.
      - - Otherwise move to a system with glibc {glibc_needed}; do not replace glibc in place.
        - Do not replace glibc in place.
      - "{glibc_known}{solved}"
    source: PEP 600

  - kind: glibcxx_too_old
    cause:
      - - The libstdc++ that is loaded lacks GLIBCXX_{glibcxx}, so it is older than the compiler that built the extension.
        - The libstdc++ that is loaded is older than the compiler that built the extension.
    fix:
      - - In a conda environment, run `conda install -c conda-forge 'libstdcxx-ng>={gcc_needed}'`. Elsewhere, install the
          libstdc++ of gcc {gcc_needed} or later.
        - In a conda environment, run `conda install -c conda-forge libstdcxx-ng`. Elsewhere, install a newer libstdc++.
      - If the system's copy is loaded ahead of a newer one, name the newer one in LD_PRELOAD.
    source: GCC, libstdc++ ABI Policy and Guidelines

  - kind: numpy_abi
    cause:
      - - "{numpy_too_old}A compiled package was built against a newer NumPy than the installed one."
        - A compiled package was built for NumPy 1, and NumPy {numpy} is installed.
        - A compiled package was built for another NumPy than the installed one, usually NumPy 1 under NumPy 2.
    fix:
      - - "{numpy_too_old}Run `{pip} install --upgrade numpy`."
        - Run `{pip} install 'numpy<2'`, or upgrade that package; torch supports NumPy 2 from 2.3.
    source: pytorch/pytorch#107302

  - kind: numpy_alias_removed
    cause: ["The code uses np.float, np.int or their kin, which NumPy 1.24 removed."]
    fix: ["Run `{pip} install 'numpy<1.24'`, which needs Python 3.11 or older."]
    source: NumPy 1.24's release notes

  - kind: cuda_home_missing
    cause: ["The build needs a CUDA toolkit and finds none. torch's wheels bring CUDA's runtime, but no nvcc."]
    fix:
      - - Install the CUDA {cuda} toolkit (the role cuda_toolkit needs no root),
        - Install the toolkit of the version in `torch.version.cuda` (the role cuda_toolkit needs no root),
      - set CUDA_HOME to its folder and put $CUDA_HOME/bin on PATH.
    source: torch/utils/cpp_extension.py

  - kind: cuda_version_mismatch
    solve: [nvcc, python, torch]
    cause:
      - - "{companion}torch and a package compiled against it were built for different CUDA versions."
        - nvcc is CUDA {nvcc} and torch was built for CUDA {cuda}, so extensions cannot be compiled.
        - torch was built for CUDA {cuda}, and nvcc is of another release.
        - nvcc is of another CUDA release than torch was built for.
    fix:
      - - "{companion}Reinstall that package in a build for CUDA {cuda}, from the index that torch came from."
        - "{companion}Reinstall torch and that package together, from one index."
        - Install the CUDA {cuda} toolkit (the role cuda_toolkit needs no root) and point CUDA_HOME at it.
        - Install the toolkit of the version in `torch.version.cuda` and point CUDA_HOME at it.
      - Or keep nvcc and install a torch for CUDA {nvcc}.
      - "{solved_for_nvcc}"
    source: torch/utils/cpp_extension.py; NVIDIA/apex setup.py

  - kind: host_compiler_unsupported
    cause:
      - - "{too_old}The C++ compiler is too old for torch's headers or for nvcc."
        - nvcc {nvcc} accepts gcc up to {gcc_max}, and the compiler is {gcc}.
        - This nvcc accepts gcc up to {gcc_max}, and the compiler is newer.
        - The host compiler is newer than this nvcc can work with.
    fix:
      - - "{too_old}Install gcc {gcc_min} or later and name it in CC and CXX."
        - "{too_old}Install gcc 9 or later (11 from torch 2.13) and name it in CC and CXX."
        - "{gcc_11_bug}Build with gcc 10 (`export CC=gcc-10 CXX=g++-10 NVCC_PREPEND_FLAGS='-ccbin g++-10'`), or use CUDA 11.7 or later."
        - Install g++-{gcc_max} and run `export CC=gcc-{gcc_max} CXX=g++-{gcc_max} NVCC_PREPEND_FLAGS='-ccbin g++-{gcc_max}'`,
          or use a newer toolkit.
        - Install an older gcc and name it in CC, CXX and nvcc's -ccbin, or use a newer toolkit.
    source: NVIDIA, crt/host_config.h; stotko/stdgpu#337

  - kind: nvcc_unsupported_arch
    cause:
      - - The build asks for compute capability {target}, which CUDA compiles for from {first_cuda}; this toolkit or torch is older.
        - "{dropped}The build asks for compute capability {target}, which this toolkit has dropped."
        - The build asks for a GPU architecture that this toolkit does not know.
    fix:
      - - Use CUDA {first_cuda} or later, with a torch built for it. If no GPU of yours has {target}, take it out of
          TORCH_CUDA_ARCH_LIST or the -gencode flags instead.
        - Take {target} out of TORCH_CUDA_ARCH_LIST or the -gencode flags. If your GPU has {target}, use CUDA {last_cuda} or older.
        - Take {target} out of TORCH_CUDA_ARCH_LIST or the -gencode flags.
        - Use a toolkit and a torch that are as new as the GPU, or name an older architecture in TORCH_CUDA_ARCH_LIST.
    source: NVIDIA, CUDA Toolkit, Driver and Architecture Matrix

  - kind: cuda_intrinsic_undefined
    cause: ["The warp intrinsics need CUDA 9 and a target of 3.0 or later. An older nvcc is first on PATH, or the target is older."]
    fix:
      - - Point CUDA_HOME and PATH at the CUDA {cuda} toolkit,
        - Point CUDA_HOME and PATH at the toolkit of the version in `torch.version.cuda`,
      - - set TORCH_CUDA_ARCH_LIST='{arch_list}' and build again.
        - set TORCH_CUDA_ARCH_LIST to the GPU's compute capability and build again.
    source: gnina/gnina#20; uzh-rpg/vilib#17

  - kind: ninja_missing
    cause: ["Extensions are built with ninja, which is not on PATH."]
    fix: ["Run `{pip} install ninja`, and activate the environment so that its bin folder is on PATH."]
    source: torch/utils/cpp_extension.py

  - kind: build_out_of_memory
    cause: ["The compiler jobs used up the host's memory, and one was killed."]
    fix: ["Run `export MAX_JOBS=1 NVCC_THREADS=1` and build again; allow about 5 GB for each job. Or add memory or swap."]
    source: Dao-AILab/flash-attention#2079

  - kind: jit_build_stall
    cause: ["The log ends where kernels are compiled on first use. That takes minutes, and never ends if a killed build left its lock."]
    fix:
      - If no nvcc or cc1plus is running, remove ~/.cache/torch_extensions or ~/.cache/colossalai/torch_extensions and start again.
      - "{uses_colossalai}To compile at install time: `BUILD_EXT=1 {pip} install --force-reinstall --no-deps --no-build-isolation
        --no-cache-dir colossalai`."
    source: hpcaitech/ColossalAI#3496; torch/utils/file_baton.py

  - kind: apex_wrong_package
    cause: ["PyPI's `apex` is a toolkit for the Pyramid web framework, not NVIDIA's Apex."]
    fix: ["Run `{pip} uninstall apex`, and build Apex from NVIDIA's repository; `extras: [apex]` on a stack does that."]
    source: NVIDIA/apex#1063

  - kind: apex_extension_missing
    follows: [apex_wrong_package, extension_abi_mismatch, cuda_version_mismatch, cuda_library_missing]
    cause:
      - - Apex is installed without its compiled extension {apex_module}.
        - Apex is missing, or is installed without its compiled extensions.
    fix:
      - "Build NVIDIA's Apex with the nvcc of torch's CUDA version: `APEX_CPP_EXT=1 APEX_CUDA_EXT=1 pip install
        --no-build-isolation .` Revisions before July 2025 take `--config-settings=--build-option=--cpp_ext` and the same for
        --cuda_ext. `extras: [apex]` on a stack does all this."
      - verl with FSDP needs no Apex; only its Megatron workers do.
    source: NVIDIA/apex#1910; verl 0.5.0

  - kind: apex_amp_removed
    follows: [apex_wrong_package]
    cause: ["Apex removed apex.amp in 2025. Transformers before June 2025 imports it whenever an `apex` is installed."]
    fix: ["Run `{pip} uninstall apex` if you do not need it. Otherwise upgrade transformers, or build an Apex from 2024."]
    source: huggingface/transformers#38095

  - kind: fairseq_python_too_new
    solve: []
    stack: fairseq
    cause:
      - - Python {python} rejects the dataclass defaults of fairseq 0.12.2 and its hydra-core; 3.10 is the last that takes them.
        - Python 3.11 and later reject the dataclass defaults of fairseq 0.12.2 and its hydra-core.
    fix:
      - Use Python 3.10 or older. 3.8 has a wheel and needs no compiler.
      - ["{solved}", "`gpufleet apply --stack fairseq` makes such an environment."]
    source: facebookresearch/fairseq#5012

  - kind: omegaconf_pip_metadata
    cause:
      - - pip 24.1 and later refuse omegaconf {omegaconf}, whose requirement on PyYAML is malformed.
        - pip 24.1 and later refuse omegaconf 2.0, whose requirement on PyYAML is malformed.
    fix: ["Run `{pip} install 'pip<24.1'` and install again, or install with uv."]
    source: facebookresearch/fairseq#5511

  - kind: torch_version_unavailable
    solve: *keep
    cause:
      - - The index has no torch {torch}+{variant} for this Python and platform. Not every release was built for every CUDA.
        - The index has no such build of torch for this Python and platform.
    fix:
      - torch {torch} was published for {variants}, on Python {pythons}.
      - A version with +cu comes only from PyTorch's index.
      - "{plan}"
    source: data/torch.yml

  - kind: transformers_mismatch
    follows: [numpy_abi, extension_abi_mismatch, flash_attn_abi_mismatch]
    cause:
      - - The code was written for another release of transformers; this one has no {symbol} there.
        - The code was written for another release of transformers.
    fix:
      - - "{uses_colossalai}Run `{pip} install transformers==4.51.3`, which ColossalAI 0.5.0 requires, in an environment of its own."
        - "{uses_verl}Install the transformers that `gpufleet plan --stack verl` names."
        - Install the release that the importing package requires; `{pip} check` names it.
    source: metadata of ColossalAI 0.5.0

  - kind: environment_damaged
    cause:
      - Files of the environment are missing or empty, as after a purge of old files, a full disk or a power cut.
      - "{maybe_shadowed}A file or folder named torch beside your script has the same effect."
    fix:
      - If gpufleet made the environment, `gpufleet apply` builds it again from its lock.
      - Otherwise reinstall the damaged package with --force-reinstall, or make the environment anew.
    source: Python's import system, which takes an empty file or folder for an empty module; glibc's loader

  - kind: package_missing
    follows: [torch_version_unavailable, omegaconf_pip_metadata, build_out_of_memory, cuda_home_missing]
    solve: [python]
    cause: ["{package} is not installed in the Python that runs."]
    fix:
      - - "{in_gpufleet_run}If the environment's lock has it, its files were deleted, and `gpufleet apply` builds the
          environment again. Otherwise add it to the stack's `packages`."
        - Activate the right environment, on every Ray or Slurm worker too, or install it there.
      - - "{missing_verl}verl is on PyPI, and `gpufleet apply --stack verl` installs it with versions that fit."
        - "{missing_torch}If it is a package's build that lacks torch, add --no-build-isolation."
        - "{missing_vllm}vLLM needs compute capability 7.0; below that use verl 0.5.0 with rollout.name=hf."
      - ["{solved_stack}", "{missing_torch}{solved}"]
    source: vllm-project/vllm#4290; PyPI

  - kind: nccl_memlock
    cause:
      - - RDMA must lock memory, and the limit here is {memlock} MiB.
        - RDMA could not register memory, most likely because the limit on locked memory is low.
    fix:
      - "Make `ulimit -l` unlimited where the job starts: `* - memlock unlimited` in /etc/security/limits.conf (nccl_tuning_system
        writes it), LimitMEMLOCK=infinity for slurmd or another service, `--ulimit memlock=-1` for Docker."
    source: NVIDIA, NCCL troubleshooting; NVIDIA/nccl-tests#206

  - kind: rdma_library_missing
    cause: ["RDMA ports are up, but libibverbs is not installed, so NCCL uses TCP."]
    fix: ["Install rdma-core, and on Debian and Ubuntu libibverbs1 and ibverbs-providers too."]
    source: NVIDIA/nccl src/misc/ibvsymbols.cc

  - kind: gpudirect_rdma_missing
    cause:
      - The module nvidia-peermem is not loaded, and DMA-BUF needs the open driver module and Linux 5.12. So NCCL copies
        all traffic between hosts through the host's memory.
    fix:
      - Run `sudo modprobe nvidia-peermem`; `nvidia_driver_peermem` loads it at each boot. It needs the RDMA modules of
        MLNX_OFED or DOCA, installed before the driver was built.
    source: NVIDIA/nccl src/transport/net_ib/gdr.cc; NVIDIA, GPUDirect RDMA

  - kind: imex_missing
    cause: ["NVLink between hosts, as in an NVL72 rack, needs the service nvidia-imex and an IMEX channel."]
    fix:
      - Set `nvidia_driver_imex`, list the rack's hosts in /etc/nvidia-imex/nodes_config.cfg, and check them with
        `nvidia-imex-ctl -N`. The job must see a channel in /dev/nvidia-caps-imex-channels.
      - NCCL_MNNVL_ENABLE=0 runs without it, over the network.
    source: NVIDIA/nccl src/mnnvl.cc

  - kind: nccl_shm_too_small
    cause:
      - - /dev/shm has {shm} MiB, too little for NCCL's buffers and for DataLoader workers.
        - "{loader}/dev/shm is too small for the batches that the DataLoader's workers pass."
        - /dev/shm is too small or too full for NCCL's buffers. Docker's default is 64 MB.
    fix:
      - Start the container with `--shm-size=8g` or `--ipc=host`; in Kubernetes mount an emptyDir of medium Memory at /dev/shm.
      - On a plain host, remove stale files there or run `sudo mount -o remount,size=8g /dev/shm`.
    source: "NVIDIA/nccl#342, #525"

  - kind: nccl_wrong_interface
    cause:
      - - NCCL cannot reach its peer at {address}. It has probably picked an interface that the hosts do not share.
        - NCCL finds no usable way to its peers through {interface}.
        - NCCL finds no network interface that leads to its peers.
    fix:
      - Unset NCCL_SOCKET_IFNAME and GLOO_SOCKET_IFNAME, or set them to an interface that `ip -br address` shows on the hosts'
        common network, and check the firewall. Do not use ^docker0, which lets loopback in.
    source: NVIDIA, NCCL environment variables; NVIDIA/nccl#286

  - kind: nccl_p2p_hang
    cause:
      - - "{early}One of the first collectives never finished. On one host, that usually means that direct transfers between
          the GPUs are blocked by the IOMMU or ACS."
        - Direct transfers between the GPUs do not work. The IOMMU or ACS blocks them, or the cards do not support them.
    fix:
      - Set NCCL_P2P_DISABLE=1 to confirm it and to get running.
      - To cure it, boot with iommu=pt or turn the IOMMU and ACS off in the firmware. GeForce cards from the 40 series have no
        such transfers; keep the variable there.
    source: "NVIDIA/nccl#631, #257, #2079"

  - kind: cuda_out_of_memory
    cause:
      - - The GPU's memory ({capacity}) was used up when {asked} more were asked for.
        - The GPU's memory was used up when {asked} more were asked for.
        - The GPU's memory is used up.
    fix:
      - Look in nvidia-smi for other processes on the card. Then lower the batch size or sequence length, turn on gradient
        checkpointing, or shard and offload the model.
      - "{uses_verl}In verl, set actor.fsdp_config.param_offload=True and lower rollout.gpu_memory_utilization."
      - If much is reserved but unallocated, set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.
    source: torch, CUDA semantics; verl 0.5.0's configuration

  - kind: nccl_timeout
    cause: ["A collective waited in vain: a rank died, stalled or took another path. The log does not show why."]
    fix: ["Read the logs of the other ranks and `dmesg` with `gpufleet doctor`. `gpufleet verify` tests an all-reduce."]
    source: torch's ProcessGroupNCCL.cpp

  - kind: nccl_failure
    cause: ["NCCL failed, and the log does not show why."]
    fix: ["Run once with NCCL_DEBUG=INFO and give that log to `gpufleet doctor`. `gpufleet verify` tests an all-reduce."]
    source: NVIDIA, NCCL troubleshooting

  - kind: torch_import_failed
    cause: ["torch cannot be imported, for a reason that the doctor has no signature for."]
    fix:
      - Run `{interpreter} -c 'import torch'` for the whole message.
      - If gpufleet made the environment and files of it are missing or empty, `gpufleet apply` builds it again.
    source: the import's own output

  - kind: module_gave_no_result
    cause: ["Ansible's module ended on the host without a result. Most often the folder that it is unpacked in is full."]
    fix:
      - Run again; each run chooses a temporary folder with room. If it recurs, check `df /tmp /var/tmp` and the account's
        quota, and add `-- -vvv` for the host's own message.
    source: ansible-core, which unpacks a module with Python's tempfile

# The wheel of each library. Its major version is CUDA's, unless `cuda` maps one to the other.
# `newer_serves`: a later release from elsewhere may stand in for it.
libraries:
  - {name: libcudart, wheel: nvidia-cuda-runtime, folder: cuda_runtime, newer_serves: true, source: &wheels "NVIDIA's wheels on PyPI"}
  - {name: 'libcublas(Lt)?', wheel: nvidia-cublas, folder: cublas, source: *wheels}
  - {name: 'libnvrtc(-builtins)?', wheel: nvidia-cuda-nvrtc, folder: cuda_nvrtc, source: *wheels}
  - {name: libcupti, wheel: nvidia-cuda-cupti, folder: cuda_cupti, source: *wheels}
  - {name: libnvJitLink, wheel: nvidia-nvjitlink, folder: nvjitlink, newer_serves: true, source: *wheels}
  - {name: libcufft, wheel: nvidia-cufft, folder: cufft, cuda: {"11": "12", "12": "13"}, source: *wheels}
  - {name: libcusparse, wheel: nvidia-cusparse, folder: cusparse, cuda: {"11": "11"}, usual_cuda: "12", source: *wheels}
  - {name: libcusolver, wheel: nvidia-cusolver, folder: cusolver, cuda: {"12": "13"}, source: *wheels}
  - {name: libcurand, wheel: nvidia-curand, folder: curand, cuda: {}, source: *wheels}
  - {name: libcusparseLt, wheel: nvidia-cusparselt, folder: cusparselt, cuda: {}, usual_cuda: "12", always_suffixed: true, source: *wheels}
  - {name: libnccl, wheel: nvidia-nccl, folder: nccl, cuda: {}, usual_cuda: "12", always_suffixed: true,
     newer_serves: true, source: *wheels}
  - {name: 'libcudnn\w*', wheel: nvidia-cudnn, folder: cudnn, cuda: {"7": "10"}, usual_cuda: "12", always_suffixed: true,
     versioned: true, source: *wheels}

# The newest GLIBCXX version in each gcc's libstdc++.
libstdcxx:
  - {glibcxx: 3.4.25, gcc: 8, source: &abi "GCC, libstdc++ ABI Policy and Guidelines"}
  - {glibcxx: 3.4.28, gcc: 10, source: *abi}
  - {glibcxx: 3.4.29, gcc: 11, source: *abi}
  - {glibcxx: 3.4.30, gcc: 12, source: *abi}
  - {glibcxx: 3.4.32, gcc: 13, source: *abi}
  - {glibcxx: 3.4.33, gcc: 14, source: *abi}
  - {glibcxx: 3.4.34, gcc: 15, source: *abi}
