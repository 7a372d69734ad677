"""ColossalAI's fused optimiser loads and steps rightly, and a Booster trains a tiny Llama."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path

from check_support import DEVICE, ON_GPU, PLAN, TRAIN, check, device_count, falling, has_apex_module, require, run

WORDS, LENGTH, STEPS = 32, 16, 30


def report() -> str:
    """Its extension line is true whatever is installed, so this is shown and decides nothing."""
    output = subprocess.run(["colossalai", "check", "-i"], capture_output=True, text=True, check=False).stdout
    lines = [line.strip() for line in output.splitlines() if ": " in line and not line[0].isdigit()]
    return f"for information only: {'; '.join(lines) or 'it printed nothing'}"


def fused_optimiser() -> str:
    import torch
    from colossalai.kernel.kernel_loader import FusedOptimizerLoader

    if PLAN["settings"]["kernels"] == "ahead_of_time":
        __import__("colossalai._C.fused_optim_cuda")  # the loader would hide a failure, and compile
    kernel = FusedOptimizerLoader().load(None if ON_GPU else "fused_optim_cuda")
    require(callable(kernel.multi_tensor_adam), "the kernel has no Adam")
    if not ON_GPU:
        return "it loads; a step needs a GPU"
    from colossalai.nn.optimizer import FusedAdam

    start, gradient = torch.randn(2, 1000, device="cuda")
    ends = []
    for kind in (FusedAdam, torch.optim.AdamW):
        parameter = torch.nn.Parameter(start.clone())
        parameter.grad = gradient.clone()
        kind([parameter], lr=0.1, weight_decay=0.0).step()
        ends.append(parameter.detach())
    require(torch.allclose(*ends, atol=1e-5), "its step differs from torch's AdamW")
    return "a step equals torch's AdamW"


def picks_up_apex() -> str:
    """ColossalAI only warns when Apex fails to import, and goes on with torch's layers."""
    import torch
    from colossalai.shardformer.layer.normalization import FusedLayerNorm

    layer = FusedLayerNorm.from_native_module(torch.nn.LayerNorm(8))
    require(any(kind.__module__.startswith("apex.") for kind in type(layer).__mro__), "it uses torch's LayerNorm")
    return "it uses Apex's FusedLayerNorm"


def worker() -> None:
    import colossalai
    import torch
    from colossalai.booster import Booster
    from colossalai.booster.plugin import TorchDDPPlugin
    from colossalai.interface import OptimizerWrapper
    from colossalai.nn.optimizer import FusedAdam
    from transformers import LlamaConfig, LlamaForCausalLM

    colossalai.launch_from_torch(seed=0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=WORDS, **sizes))
    precision = {"bfloat16": "bf16", "float16": "fp16"}.get(PLAN["settings"]["dtype"]) if DEVICE == "cuda" else None
    # ColossalAI's bf16 mode has no implementation outside its ZeRO plugins, so that one is torch's autocast.
    plugin = {"plugin": TorchDDPPlugin(), "mixed_precision": precision if precision == "fp16" else None}
    booster = Booster(**plugin) if ON_GPU else Booster(device="cpu")
    optimiser = (FusedAdam if DEVICE == "cuda" else torch.optim.AdamW)(model.parameters(), lr=1e-2)
    model, optimiser, *_ = booster.boost(model, optimiser if ON_GPU else OptimizerWrapper(optimiser))  # as plugins do
    ids = ((torch.arange(WORDS)[:, None] + torch.arange(LENGTH)) % WORDS).to(DEVICE)
    losses = []
    for _ in range(STEPS):
        with torch.autocast("cuda", torch.bfloat16, enabled=precision == "bf16"):
            loss = model(input_ids=ids, labels=ids).loss
        booster.backward(loss, optimiser)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
    Path(f"rank{os.environ['RANK']}.json").write_text(json.dumps(losses))
    torch.distributed.destroy_process_group()


def boost() -> str:
    processes = device_count() if TRAIN and ON_GPU else 1
    os.environ.update(GLOO_SOCKET_IFNAME="lo", NCCL_SOCKET_IFNAME="lo")
    meeting = ["--rdzv_backend=c10d", "--rdzv_endpoint=127.0.0.1:0", "--local_addr=127.0.0.1"]
    run(sys.executable, "-m", "torch.distributed.run", f"--nproc_per_node={processes}", *meeting, __file__, "worker")
    losses = json.loads(Path("rank0.json").read_text())
    return f"{falling(losses, 0.5)} in {STEPS} steps of a tiny Llama on {processes} x {DEVICE}"


if __name__ == "__main__":
    if sys.argv[1:] == ["worker"]:
        worker()
        sys.exit()
    check("colossalai-report", report)
    if DEVICE == "cuda" or PLAN["settings"]["kernels"] == "ahead_of_time":
        check("colossalai-optimiser", fused_optimiser)
    if has_apex_module("fused_layer_norm_cuda"):
        check("colossalai-apex", picks_up_apex)
    check("colossalai-booster", boost)
