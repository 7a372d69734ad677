"""Run torch.compile: through Triton on a GPU that Triton supports, and through the C++ compiler otherwise."""

from __future__ import annotations

import importlib.util
import os
import sys
import tempfile
from typing import Any

from check_support import DEVICE, PLAN, check, not_checked, require

_TRITON_CAPABILITY = (7, 0)
_TRITON_DRIVER = 525  # Triton brings the assembler of CUDA 12, whatever CUDA torch was built with
_SWITCHES = ("TORCHDYNAMO_DISABLE", "TORCH_COMPILE_DISABLE")


def main() -> None:
    for name in _SWITCHES:
        if PLAN["environment"].get(name) == "1":
            not_checked(f"torch.compile, since this environment sets {name}=1")
            return
        os.environ.pop(name, None)  # that of the login which runs gpufleet
    # Empty caches, so that nothing compiled earlier hides a missing compiler, and nothing is left in the user's.
    tempfile.tempdir = PLAN["compile_in"]
    for name in ("TMPDIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"):
        os.environ[name] = PLAN["compile_in"]
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    check("compile", compile_and_compare)


def compile_and_compare() -> str | None:
    import torch
    import torch._dynamo

    is_supported = getattr(torch._dynamo, "is_dynamo_supported", lambda: sys.version_info < (3, 11))
    if not is_supported():
        not_checked(f"torch.compile, since torch {torch.__version__} lacks it for this Python; pin an older Python")
        return None
    if DEVICE == "cuda":
        obstacle = _triton_obstacle()
        if not obstacle:
            try:
                return _compare("cuda", "Triton")
            except Exception as error:
                if "is not defined for option 'gpu-name'" not in str(error):
                    raise
                obstacle = "this Triton's assembler is older than the GPU; set TRITON_PTXAS_PATH to a newer one"
        not_checked(f"torch.compile on the GPU, since {obstacle}")
    return _compare("cpu", os.environ.get("CXX", "g++"))


def _triton_obstacle() -> str | None:
    import torch

    if torch.cuda.get_device_capability() < _TRITON_CAPABILITY:
        return "Triton needs compute capability 7.0"
    if not importlib.util.find_spec("triton"):
        return "this build of torch comes without Triton"
    if PLAN["driver"] and int(PLAN["driver"].split(".")[0]) < _TRITON_DRIVER:
        return f"Triton needs driver {_TRITON_DRIVER}"
    return None


def _compare(device: str, compiler: str) -> str:
    import torch
    from torch._inductor import config, metrics

    def function(values: Any) -> Any:
        return (values * 2 + 1).relu() * values

    torch._dynamo.reset()
    if hasattr(config, "cpp_cache_precompile_headers"):
        config.cpp_cache_precompile_headers = False  # they would take hundreds of megabytes, for one use
    values = torch.linspace(-2, 2, 4096, device=device)
    kernels = metrics.generated_kernel_count
    result = torch.compile(function)(values)
    require(metrics.generated_kernel_count > kernels, "torch.compile made no kernel")
    require(torch.allclose(result, function(values), atol=1e-5), "the compiled function's result is wrong")
    return f"torch.compile's kernel, built by {compiler}, agrees with torch on {device}"
