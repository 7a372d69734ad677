"""gpufleet-verl-gsm8k: train with PPO or GRPO on GSM8K, sized to this host. Further arguments are verl's overrides."""

from __future__ import annotations

import argparse
import os
import re
import sys
from pathlib import Path
from typing import Mapping

from . import gsm8k, verl_train
from .host import JOB, PLAN, become, devices


def overrides(algorithm: str, model: Path, files: Mapping[str, Path], workdir: Path, gpus: int) -> list[str]:
    prompts, micro, ppo = JOB["prompts_per_gpu"] * gpus, JOB["micro_batch"], algorithm == "ppo"
    micro = max(size for size in range(1, micro + 1) if JOB["prompts_per_gpu"] % size == 0)  # verl wants a divisor
    worker = {
        "model.path": model,
        "actor.optim.lr": JOB["actor_lr"],
        "actor.ppo_mini_batch_size": prompts,
        "actor.ppo_micro_batch_size_per_gpu": micro,
        "actor.use_kl_loss": not ppo,
        "rollout.n": 1 if ppo else JOB["samples"],
        "rollout.log_prob_micro_batch_size_per_gpu": micro,
        "rollout.gpu_memory_utilization": 0.3 if JOB["offload"] else 0.5,
        "ref.log_prob_micro_batch_size_per_gpu": micro,
    }
    values = {
        "algorithm.adv_estimator": "gae" if ppo else "grpo",
        "data.train_files": files["train"],
        "data.val_files": files["test"],
        "data.train_batch_size": prompts,
        "data.val_batch_size": prompts * JOB["samples"],
        "data.max_prompt_length": JOB["prompt_tokens"],
        "data.max_response_length": JOB["response_tokens"],
        "data.filter_overlong_prompts": True,
        **{f"actor_rollout_ref.{key}": value for key, value in worker.items()},
        "critic.model.path": model,
        "critic.optim.lr": JOB["critic_lr"],
        "critic.ppo_mini_batch_size": prompts,
        "critic.ppo_micro_batch_size_per_gpu": micro,
        **dict.fromkeys(_offloading() if JOB["offload"] else (), True),
        "trainer.n_gpus_per_node": gpus,
        "trainer.nnodes": 1,
        "trainer.logger": "[console]",
        "trainer.project_name": "gsm8k",
        "trainer.experiment_name": algorithm,
        "trainer.default_local_dir": workdir / "checkpoints" / algorithm,
        "trainer.val_before_train": False,
        "trainer.total_epochs": 1,
        "trainer.save_freq": 100,
        "trainer.test_freq": 100,
        "trainer.max_actor_ckpt_to_keep": 2,
        "trainer.max_critic_ckpt_to_keep": 2,
    }
    return [f"{key}={quoted(value) if isinstance(value, Path) else value}" for key, value in values.items()]


def quoted(path: Path) -> str:
    """As text in Hydra's grammar, with no interpolation."""
    return "'" + re.sub(r"(\\*)('|\$\{)", r"\1\1\\\2", str(path)) + "'"


def _offloading() -> list[str]:
    """The actor's weights stay on the GPU: the Hugging Face rollout does not fetch them back."""
    if PLAN["settings"].get("trainer") == "megatron":
        actor, critic = "megatron", "megatron"
    else:
        actor, critic = "fsdp_config", "model.fsdp_config" if PLAN["pins"]["verl"] in ("0.5.0", "0.6.1") else "fsdp"
    return [
        f"actor_rollout_ref.actor.{actor}.optimizer_offload",
        f"critic.{critic}.optimizer_offload",
        f"critic.{critic}.param_offload",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="gpufleet-verl-gsm8k", description=__doc__, allow_abbrev=False)
    parser.add_argument("algorithm", choices=["grpo", "ppo"])
    parser.add_argument("--model", default=JOB["model"], help="a folder, or a name on the hub (default: %(default)s)")
    parser.add_argument("--data", default=JOB["data"], help="a folder, or a name on the hub (default: %(default)s)")
    parser.add_argument("--mirror", metavar="URL", help="a mirror of the hub (default: HF_ENDPOINT)")
    parser.add_argument("--workdir", type=Path, default=Path("verl-gsm8k"), help="for the data and the checkpoints")
    parser.add_argument("--dry-run", action="store_true", help="download and convert, then only print the command")
    options, yours = parser.parse_known_args()
    if options.algorithm not in JOB["algorithms"]:
        parser.error(f"{options.algorithm} does not run with this plan: {'; '.join(PLAN['warnings'])}")
    gpus = len(devices())
    if not gpus and not options.dry_run and "--cfg" not in yours:
        parser.error("verl's trainer needs a GPU, and torch sees none; run `gpufleet verify`, or add --dry-run")
    if options.mirror:
        os.environ["HF_ENDPOINT"] = options.mirror.rstrip("/")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    workdir = options.workdir.expanduser().absolute()
    try:
        model, files = gsm8k.model(options.model), gsm8k.data(options.data, workdir)
    except (gsm8k.PreparationError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")
    planned = overrides(options.algorithm, model, files, workdir, gpus or JOB["gpus"] or 1)
    become(verl_train.command([*planned, *yours]), options.dry_run)


if __name__ == "__main__":
    main()
