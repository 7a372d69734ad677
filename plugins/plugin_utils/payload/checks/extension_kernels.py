"""For each extension of the catalogue: run one of its kernels on the GPU, and compare the result with torch's."""

from __future__ import annotations

from typing import Any, Callable, Sequence

from check_support import require


def agree(what: str, result: Any, expected: Any, tolerance: float = 1e-4) -> str:
    difference = (result.float() - expected.float()).abs().max().item()
    require(difference <= tolerance, f"{what} differs from torch's result by {difference:.1e}")
    return f"{what} agrees with torch to {difference:.0e}"


def random(*shape: int) -> Any:
    """Return numbers that are the same on each run, and differ from shape to shape."""
    import torch

    return torch.randn(*shape, generator=torch.Generator().manual_seed(sum(shape))).cuda()


def adam(kind: Any) -> str:
    import torch

    ends = []
    for optimiser_kind in (kind, torch.optim.AdamW):
        parameter = torch.nn.Parameter(random(1000))
        optimiser = optimiser_kind([parameter], lr=0.1, weight_decay=0.01)
        for gradient in random(3, 1000):
            parameter.grad = gradient.clone()
            optimiser.step()
        ends.append(parameter.detach())
    return agree("FusedAdam", *ends)


def layer_norm(what: str, layer: Any) -> str:
    import torch

    values = random(8, 64)
    return agree(what, layer.cuda()(values), torch.nn.functional.layer_norm(values, (64,)))


def apex(modules: Sequence[str]) -> str | None:
    if "amp_C" not in modules:
        return None
    from apex.normalization import FusedLayerNorm
    from apex.optimizers import FusedAdam

    return f"{layer_norm('FusedLayerNorm', FusedLayerNorm(64))}; {adam(FusedAdam)}"


def deepspeed(modules: Sequence[str]) -> str:
    from deepspeed.git_version_info import installed_ops
    from deepspeed.ops.adam import FusedAdam

    require(installed_ops["fused_adam"], "its fused Adam was not compiled ahead of time")
    return adam(FusedAdam)


def flash_attn(modules: Sequence[str]) -> str:
    import torch
    from flash_attn import flash_attn_func

    parts = random(3, 2, 16, 2, 64).half()
    query, key, value = parts.float().transpose(2, 3)
    expected = (torch.softmax(query @ key.transpose(2, 3) / 8, -1) @ value).transpose(1, 2)
    return agree("its attention", flash_attn_func(*parts), expected, 1e-2)


def causal_conv1d(modules: Sequence[str]) -> str:
    import torch
    from causal_conv1d import causal_conv1d_fn

    values, weight = random(2, 8, 32), random(8, 4)
    expected = torch.nn.functional.conv1d(values.cpu(), weight.cpu()[:, None], padding=3, groups=8)[..., :32]
    return agree("its convolution", causal_conv1d_fn(values, weight).cpu(), expected)


def mamba_ssm(modules: Sequence[str]) -> str:
    from mamba_ssm.ops.selective_scan_interface import selective_scan_fn, selective_scan_ref

    values, steps = random(2, 2, 8, 32)
    arguments = (values, steps.abs() / 4, -random(8, 4).abs(), *random(2, 2, 4, 32))
    return agree("its scan", selective_scan_fn(*arguments), selective_scan_ref(*arguments), 1e-2)


def torch_scatter(modules: Sequence[str]) -> str:
    """Its sums are torch's own, so the maximum is taken."""
    import torch
    from torch_scatter import scatter_max

    values = random(64, 4)
    groups = torch.arange(64, device="cuda") % 8
    return agree("scatter_max", scatter_max(values, groups, dim=0)[0], values.view(8, 8, 4).max(0)[0])


def mmcv(modules: Sequence[str]) -> str:
    import torch
    from mmcv.ops import bbox_overlaps

    corners = random(2, 16, 2).abs()
    boxes = torch.cat([corners[0], corners[0] + corners[1] + 1], 1)
    low, high = boxes[:, :2], boxes[:, 2:]
    shared = (torch.min(high[:, None], high) - torch.max(low[:, None], low)).clamp(min=0).prod(2)
    areas = (high - low).prod(1)
    return agree("bbox_overlaps", bbox_overlaps(boxes, boxes), shared / (areas[:, None] + areas - shared))


def transformer_engine(modules: Sequence[str]) -> str:
    from transformer_engine.pytorch import LayerNorm

    return layer_norm("its LayerNorm", LayerNorm(64))


# Each is given the compiled modules that the recipe names, and returns None if it has nothing to compare among them.
KERNELS: dict[str, Callable[[Sequence[str]], str | None]] = {
    kernel.__name__.replace("_", "-"): kernel
    for kernel in (apex, deepspeed, flash_attn, causal_conv1d, mamba_ssm, torch_scatter, mmcv, transformer_engine)
}
