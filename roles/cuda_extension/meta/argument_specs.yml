---
argument_specs:
  main:
    short_description: Compile an extension for an environment's torch and GPUs, and install it
    description:
      - The roles C(conda_env) and C(apex_build) call it, for Apex, flash-attn and every other compiled extension.
      - It takes a prebuilt or cached wheel where there is one. Otherwise it installs torch's CUDA toolkit and compiles.
      - The host must be planned, and the environment installed. Where the live generation holds another build of the
        extension it changes nothing, since jobs may be using that.
    options:
      cuda_extension_env:
        description: The environment.
        type: str
        required: true
      cuda_extension_recipe:
        description: The C(name), C(source) and C(modules), and any other option of M(gpufleet.stack.cuda_wheel) that
          describes the build.
        type: dict
        required: true
      cuda_extension_state:
        description: Whether it should be there.
        type: str
        default: present
        choices: [present, absent]
      cuda_extension_prebuilt:
        description: Wheels to try first, each with C(location) and C(sha256).
        type: list
        elements: dict
        default: []
      cuda_extension_jobs:
        description: Compilers at a time. 0 takes as many as memory allows.
        type: int
        default: 0
      cuda_extension_swap_gib:
        description: Swap to add for the compile and remove after it. It needs root.
        type: int
        default: 0
      cuda_extension_swap_folder:
        description: Where the swap file goes. C(/var/lib/gpufleet) if not set.
        type: str
      gpufleet_wheel_cache:
        description: The controller's cache of wheels. C(~/.cache/gpufleet/wheels) if not set.
        type: str
      gpufleet_prefix:
        description: The host's folder. C(~/.local/share/gpufleet) if not set.
        type: str
