"""The Trainer arguments that fit this host and the way that gpufleet-launch started this process."""

from __future__ import annotations

import os
from typing import Any, Mapping

from .host import JOB, PLAN

ACCUMULATE, REPLICA = "GPUFLEET_ACCUMULATE", "GPUFLEET_REPLICA"


def arguments(
    yours: Mapping[str, Any], environment: Mapping[str, str], on_device: bool, processes: int
) -> dict[str, Any]:
    """`yours` win, but a fallback scales their accumulation, and gives each separate model its own folder and seed."""
    dtype = PLAN["settings"]["dtype"] if on_device else "float32"
    values: dict[str, Any] = {
        "per_device_train_batch_size": JOB["batch_per_gpu"],
        "dataloader_drop_last": True,  # a short last batch on one rank leaves the others waiting
        "dataloader_num_workers": min(JOB["loader_workers"], len(os.sched_getaffinity(0)) // processes),
        "ddp_find_unused_parameters": False,
        "ddp_bucket_cap_mb": JOB["bucket_mb"],
    }
    if not {"bf16", "fp16"} & set(yours):
        values.update(bf16=dtype == "bfloat16", fp16=dtype == "float16")
    if not on_device:
        major, minor = (int(part) for part in PLAN["pins"]["transformers"].split(".")[:2])
        values["use_cpu" if (major, minor) >= (4, 32) else "no_cuda"] = True
        if processes > 1:
            values["ddp_backend" if (major, minor) >= (4, 29) else "xpu_backend"] = "gloo"
    values.update(yours)
    steps = int(values.get("gradient_accumulation_steps", 1))
    values["gradient_accumulation_steps"] = steps * int(environment.get(ACCUMULATE, 1))
    if REPLICA in environment:
        values["output_dir"] = os.path.join(
            values.get("output_dir", "trainer_output"), f"replica-{environment[REPLICA]}"
        )
        values["seed"] = int(values.get("seed", 42)) + int(environment[REPLICA])
    return values
