"""One of vLLM's compiled kernels agrees with torch."""

from __future__ import annotations

import os

from check_support import ON_GPU, check, not_checked
from extension_kernels import agree, random


def kernel() -> str | None:
    if not ON_GPU:
        not_checked("vLLM's kernels, which need a GPU")
        return None
    import torch
    from vllm import _custom_ops

    values, weight = random(8, 64), random(64)
    result = torch.empty_like(values)
    _custom_ops.rms_norm(result, values, weight, 1e-6)
    not_checked("serving a model")
    return agree("rms_norm", result, values * torch.rsqrt(values.pow(2).mean(-1, keepdim=True) + 1e-6) * weight)


if __name__ == "__main__":
    os.environ["VLLM_NO_USAGE_STATS"] = "1"
    check("vllm", kernel)
