"""A setup.py for the kernels of the installed ColossalAI, whichever route it came by.

ColossalAI's own compiles every kernel, CPU Adam for this very processor among them, and asks a GPU for the
architectures. This one compiles the modules in GPUFLEET_MODULES for TORCH_CUDA_ARCH_LIST.
"""

import os

import torch
from colossalai.kernel.extensions import ALL_EXTENSIONS
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension

# With no architecture flags from ColossalAI, torch adds those of the list.
torch.cuda.get_device_capability = lambda *_: (0, 0)
known = {getattr(kernel, "prebuilt_import_path", None): kernel for kernel in (kind() for kind in ALL_EXTENSIONS)}
setup(
    name="colossalai-kernels",
    version="1",
    py_modules=[],
    ext_modules=[known[name].build_aot() for name in os.environ["GPUFLEET_MODULES"].split()],
    cmdclass={"build_ext": BuildExtension},
)
