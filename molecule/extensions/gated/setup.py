"""A setup.py with the habits of research code.

It leaves its kernel out where it sees no GPU, names architectures of its own, reads its requirements from a file, and
takes a ready wheel if it can download one.
"""

import os
import urllib.error
import urllib.request
from pathlib import Path

import torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension

try:
    urllib.request.urlopen(f"file://{Path('ready.whl').absolute()}")
    raise SystemExit("a wheel was downloaded")
except urllib.error.HTTPError:
    print("There is no ready wheel, so it is compiled.")

if torch.cuda.is_available() and not os.environ.get("WITHOUT_CUDA"):
    fixed = {"cxx": [], "nvcc": ["-arch=sm_75", "-gencode", "arch=compute_86,code=sm_86"]}
    extension = CUDAExtension("gated._C", ["module.cpp", "fill.cu"], extra_compile_args=fixed)
else:
    extension = CppExtension("gated._C", ["module.cpp"])
setup(
    name="gated",
    version="1",
    packages=["gated"],
    install_requires=Path("requirements.txt").read_text().split(),
    ext_modules=[extension],
    cmdclass={"build_ext": BuildExtension},
)
