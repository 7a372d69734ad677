"""JAX trains a small network on every device."""

from __future__ import annotations

import os
from functools import partial
from typing import Any

from check_support import ON_GPU, check, falling

STEPS = 40


def train(device: Any) -> str:
    """A convolution and a linear layer, so that cuDNN and cuBLAS both work."""
    import jax

    def loss(weights: Any, images: Any, labels: Any) -> Any:
        hidden = jax.nn.relu(jax.lax.conv(images, weights[0], (1, 1), "VALID")).reshape(len(images), -1)
        return -(jax.nn.log_softmax(hidden @ weights[1]) * jax.nn.one_hot(labels, 4)).sum(1).mean()

    with jax.default_device(device):
        keys, losses = jax.random.split(jax.random.key(0), 4), []
        weights = [jax.random.normal(keys[0], (8, 1, 3, 3)) / 3, jax.random.normal(keys[1], (8 * 6 * 6, 4)) / 100]
        images, labels = jax.random.normal(keys[2], (32, 1, 8, 8)), jax.random.randint(keys[3], (32,), 0, 4)
        step = jax.jit(jax.value_and_grad(loss))
        for _ in range(STEPS):
            value, gradients = step(weights, images, labels)
            weights = [weight - 0.1 * gradient for weight, gradient in zip(weights, gradients)]
            losses.append(float(value))
    return f"{falling(losses, 0.5)} in {STEPS} steps on {device.device_kind}"


def devices() -> Any:
    import jax

    return jax.devices("cuda" if ON_GPU else "cpu")


if __name__ == "__main__":
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # or it takes three quarters of each card
    os.environ["JAX_PLATFORMS"] = "cuda,cpu" if ON_GPU else "cpu"
    check("jax", lambda: f"it finds {len(devices())} of {devices()[0].device_kind}")
    for each in devices():
        check("training", partial(train, each))
