"""Chooses its extensions as Apex did before 2025: by flags alone.

It has Apex's traps too: the notice on a host with no GPU that looks like an error, and a module with architectures of
its own, of which CUDA 13 refuses one and a P40 runs none.
"""

import os
import sys

import torch
from setuptools import setup
from torch.utils.cpp_extension import CUDA_HOME, BuildExtension, CppExtension, CUDAExtension

VARIABLES = {}


def chosen(flag):
    if flag in sys.argv:
        sys.argv.remove(flag)
        return True
    return os.environ.get(VARIABLES.get(flag, "")) == "1"


if f"release {torch.version.cuda}," not in os.popen(f"{CUDA_HOME}/bin/nvcc -V").read():
    raise RuntimeError("like Apex, this needs the very CUDA version of torch")
if not torch.cuda.is_available():
    print("No GPU is visible.\n For a build that is meant for another machine, this is not an error.")
extensions = []
if chosen("--cpp_ext"):
    extensions.append(CppExtension("apex_C", ["plain.cpp"]))
if chosen("--cuda_ext"):
    extensions += [CUDAExtension("amp_C", ["scale.cu"]), CUDAExtension("fused_layer_norm_cuda", ["fill.cu"])]
    fixed = [part for sm in (70, 80) for part in ("-gencode", f"arch=compute_{sm},code=sm_{sm}")]
    options = {"cxx": [], "nvcc": [*fixed, "--threads", "4"]}
    extensions.append(CUDAExtension("fused_weight_gradient_mlp_cuda", ["gradient.cu"], extra_compile_args=options))
if chosen("--fmha"):
    raise RuntimeError("fmha must be left out for the GPUs that this is built for")
setup(name="apex", version="0.1", packages=["apex"], ext_modules=extensions, cmdclass={"build_ext": BuildExtension})
