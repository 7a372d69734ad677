"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: cuda_wheel
short_description: Compile a torch extension into a wheel once, and install it into an environment
version_added: 0.1.0
description:
  - Takes a fitting prebuilt wheel, or one from the controller's cache, or compiles one on the host and caches it.
    Of many like hosts one compiles and the rest wait.
  - The cache is keyed by the source, the switches, torch, its CUDA, Python, the C++ ABI, glibc and the architectures.
  - A wheel is installed only if it holds O(modules), with code for the planned GPUs, and they load with the
    environment's torch. Its dependencies are not installed, and no index is asked.
  - Compiling needs the toolkit of torch's CUDA version, from the role C(cuda_toolkit), and no GPU. nvcc compiles for
    the planned architectures, whichever the project names. A build that fails or is stopped resumes on the next run.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  name: {description: "A name for the extension, such as C(apex).", type: str, required: true}
  env: {description: The environment., type: str, required: true}
  stack: {description: Its part of the plan., type: dict, required: true}
  state: {description: Whether it should be there., type: str, default: present, choices: [present, absent]}
  source:
    description:
      - C(git) and C(commit); or the C(location) (a URL or a path on the host) and C(sha256) of a tar archive; or the
        C(package), C(version) and C(sha256) of a source release on the package index.
      - Or the C(path) of a folder or tar archive on the controller, and the C(sha256) that C(stack_lock) gives for it.
      - For sources that are installed already, the text of a C(setup) file and the C(release) that they belong to.
    type: dict
    default: {}
  subdirectory: {description: The project's folder in the source., type: str, version_added: 0.5.0}
  submodules:
    description: The paths of the git submodules to check out. If not set, all are.
    type: list
    elements: str
    version_added: 0.5.0
  imports:
    description: What verification imports. If not set, O(modules), or else the wheel's packages and compiled modules.
    type: list
    elements: str
    default: []
    version_added: 0.5.0
  gpu_code:
    description:
      - Whether the wheel must hold GPU code.
      - If not set, a compiled one must if the project has a C(.cu) file and there are no O(switches).
    type: bool
    version_added: 0.5.0
  parallel:
    description: Whether setuptools may build several of the project's modules at once. None may need another.
    type: bool
    default: false
    version_added: 0.5.0
  show_gpu:
    description: Whether torch tells the build of a planned GPU, for a C(setup.py) that asks it for one.
    type: bool
    default: false
    version_added: 0.5.0
  modules: {description: The compiled modules that the wheel must hold., type: list, elements: str, default: []}
  switches:
    description: Build options, each a C(variable) and a C(flag). The one that C(setup.py) mentions is used.
    type: list
    elements: dict
    default: []
  variables: {description: More variables for the build., type: dict, default: {}}
  includes: {description: Header folders below C(site-packages)., type: list, elements: str, default: []}
  pypi_index: {description: "A mirror of PyPI, for a source release.", type: str}
  patch: {description: A unified diff for the source., type: str}
  prebuilt: {description: C(location) and C(sha256) of wheels to try first., type: list, elements: dict, default: []}
  compile: {description: "If false, only report RV(needs_compile) where there is no wheel.", type: bool, default: true}
  in_place:
    description: If false, only report RV(needs_generation) where another build is in the live generation.
    type: bool
    default: true
  jobs: {description: Compilers at a time. 0 takes as many as memory and CPUs allow., type: int, default: 0}
  mib_per_job: {description: The memory that one compiler needs., type: int, default: 4096}
  cache_dir: {description: "The controller's cache. By default C(wheels) in C(gpufleet_cache_dir).", type: path}
  prefix: {description: The host's folder for environments., type: str, default: ~/.local/share/gpufleet}
attributes:
  check_mode: {description: Reports whether it would change., support: full}
  diff_mode: {description: Shows the cache keys., support: full}
"""

EXAMPLES = """
- name: Build an extension
  gpufleet.stack.cuda_wheel:
    name: kernels
    env: pytorch
    stack: "{{ gpufleet_plan.stacks.pytorch }}"
    source: {git: "https://example.org/lab/kernels.git", commit: v1.0}
    modules: [kernels._C]
"""

RETURN = """
key: {description: The wheel's key in the cache., returned: success, type: str}
origin:
  description: C(prebuilt), C(cache) or C(compiled); null if nothing was installed.
  returned: success
  type: str
needs_compile: {description: Whether O(compile=false) stopped it., returned: success, type: bool}
needs_generation: {description: Whether O(in_place=false) stopped it., returned: success, type: bool}
jobs: {description: The compilers that ran at a time., returned: after compiling, type: int}
"""
