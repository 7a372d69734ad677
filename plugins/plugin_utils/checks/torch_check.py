"""torch is the planned build, and trains a small network on every device."""

from __future__ import annotations

from functools import partial

from check_support import ON_GPU, PLAN, check, falling, require

STEPS = 40


def build() -> str:
    import torch

    pins, version, cuda = PLAN["pins"], torch.__version__.split("+")[0], torch.version.cuda
    if pins:
        planned = (pins["torch"], pins.get("cuda"))
        require((version, cuda) == planned, f"torch and CUDA are {(version, cuda)}, but the plan has {planned}")
        require(torch.ones(2).numpy().sum() == 2, "torch and NumPy disagree")
    if ON_GPU:
        torch.cuda.init()  # unlike is_available(), it says why it fails
    return f"torch {version}, CUDA {cuda or 'none'}"


def train(device: str) -> str:
    """A convolution and a linear layer, so that cuDNN and cuBLAS both work, in the planned dtype."""
    import torch

    torch.manual_seed(0)
    name = PLAN["settings"].get("dtype", "float32") if ON_GPU else "float32"
    layers = [torch.nn.Conv2d(1, 8, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(8 * 6 * 6, 4)]
    model = torch.nn.Sequential(*layers).to(device, getattr(torch, name))
    images = torch.randn(32, 1, 8, 8).to(device, getattr(torch, name))
    labels = torch.randint(4, (32,)).to(device)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.2)
    losses = []
    for _ in range(STEPS):
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(images).float(), labels)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    where = f"{device} ({torch.cuda.get_device_name(device)})" if ON_GPU else "the processor"
    return f"{falling(losses, 0.5)} in {STEPS} steps of {name} on {where}"


def devices() -> list[str]:
    import torch

    return [f"cuda:{index}" for index in range(torch.cuda.device_count())] if ON_GPU else ["cpu"]


if __name__ == "__main__":
    check("torch", build)
    for each in devices():
        check("training", partial(train, each))
