"""The Trainer teaches a tiny GPT-2 to count, on data that `datasets` loads from a file, started by the launcher."""

from __future__ import annotations

import json
import sys
from functools import partial
from pathlib import Path

from check_support import ON_GPU, TRAIN, check, device_count, falling, require, run

WORDS, LENGTH, STEPS = 32, 16, 40


def worker() -> None:
    import torch
    from datasets import load_dataset
    from gpufleet_jobs.trainer import StallWatch, training_arguments
    from transformers import GPT2Config, GPT2LMHeadModel, Trainer

    torch.manual_seed(0)
    config = GPT2Config(
        vocab_size=WORDS, n_positions=LENGTH, n_embd=32, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0
    )
    model = GPT2LMHeadModel(config)
    if not ON_GPU:  # an old torch's Gloo cannot send booleans, and the masks are the same everywhere
        masks = [name for name, buffer in model.named_buffers() if buffer.dtype == torch.bool]
        model._ddp_params_and_buffers_to_ignore = masks
    quiet = {"save_strategy": "no", "report_to": [], "disable_tqdm": True}
    arguments = training_arguments(
        "trained", max_steps=STEPS, learning_rate=1e-2, logging_steps=5, per_device_train_batch_size=8, **quiet
    )
    rows = load_dataset("json", data_files="counting.jsonl", split="train", cache_dir=f"cache{arguments.process_index}")
    trainer = Trainer(model=model, args=arguments, train_dataset=rows, callbacks=[StallWatch()])
    trainer.train()
    losses = [float(entry["loss"]) for entry in trainer.state.log_history if "loss" in entry]
    weights = sum(parameter.double().abs().sum().item() for parameter in model.parameters())
    Path(f"rank{arguments.process_index}.json").write_text(json.dumps([losses, weights, arguments.device.type]))


def train(processes: int) -> str:
    sequences = [[(start + step) % WORDS for step in range(LENGTH)] for start in range(WORDS)] * 4 * processes
    Path("counting.jsonl").write_text(
        "".join(json.dumps({"input_ids": ids, "labels": ids}) + "\n" for ids in sequences)
    )
    run("gpufleet-launch", f"--processes={processes}", "--env=GLOO_SOCKET_IFNAME=lo", __file__, "worker")
    ranks = [json.loads(path.read_text()) for path in sorted(Path().glob("rank*.json"))]
    require(len(ranks) == processes, f"{len(ranks)} of {processes} processes took part")
    losses, weights, device = ranks[0]
    require(all(abs(other - weights) < 1e-6 * weights for _, other, _ in ranks), "the processes' models differ")
    require((device != "cpu") == ON_GPU, f"the Trainer ran on {device}")
    return f"{falling(losses, 0.5)} in {STEPS} steps, {processes} process{'es' * (processes > 1)} on {device}"


if __name__ == "__main__":
    if sys.argv[1:] == ["worker"]:
        worker()
    else:
        check("transformers-train", partial(train, (device_count() if ON_GPU else 2) if TRAIN else 1))
