"""verl's whole trainer, Ray included, through the GSM8K launcher: a tiny model learns to say one word."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from statistics import mean

from check_support import PLAN, device_count, require, run

STEPS = 14
REWARD = """def compute_score(data_source, solution_str, ground_truth, extra_info=None, **_):
    return sum(word in ("w3", "w4", "w5", "w6", "w7", "w8") for word in solution_str.split()) / 8
"""


def train(algorithm: str, model: Path) -> str:
    prompts = 32 * device_count()
    Path("questions").mkdir(exist_ok=True)
    for split, count in (("train", prompts * STEPS), ("test", prompts)):
        rows = ({"question": f"w{3 + index % 20}", "answer": "#### 1"} for index in range(count))
        Path(f"questions/{split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    Path("reward.py").write_text(REWARD)
    reward = "custom_reward_function" if PLAN["pins"]["verl"] in ("0.5.0", "0.6.1") else "reward.custom_reward_function"
    os.environ["RAY_ADDRESS"] = "local"  # never join a cluster that someone is using
    output = run(
        *(
            "gpufleet-verl-gsm8k",
            algorithm,
            f"--model={model}",
            "--data=questions",
            f"{reward}.path={Path('reward.py').absolute()}",
        ),
        *(f"{key}={prompts}" for key in ("data.train_batch_size", "actor_rollout_ref.actor.ppo_mini_batch_size")),
        *(f"critic.ppo_mini_batch_size={prompts}", "data.max_prompt_length=32", "data.max_response_length=8"),
        *(f"{key}.ppo_micro_batch_size_per_gpu=8" for key in ("actor_rollout_ref.actor", "critic")),
        *(f"actor_rollout_ref.{key}.log_prob_micro_batch_size_per_gpu=8" for key in ("rollout", "ref")),
        *(
            "actor_rollout_ref.actor.optim.lr=1e-2",
            "critic.optim.lr=1e-3",
            "trainer.save_freq=-1",
            "trainer.test_freq=-1",
        ),
    )
    scores = [float(score) for score in re.findall(r"critic/score/mean:(?:np\.float\d+\()?([\d.e-]+)", output)]
    require(len(scores) >= STEPS - 1, f"the trainer reported {len(scores)} of {STEPS} steps")
    first, last = mean(scores[:2]), mean(scores[-2:])
    require(last > first + 0.05, f"the reward did not rise: {first:.2f} to {last:.2f}")
    return (
        f"the trainer raised the mean reward from {first:.2f} to {last:.2f} in {STEPS} steps on {device_count()} GPU(s)"
    )
