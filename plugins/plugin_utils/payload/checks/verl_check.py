"""verl's trainer accepts the planned settings, and its workers roll out and learn.

Only --train on a GPU starts Ray.
"""

from __future__ import annotations

import importlib
import os
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Sequence

import verl_trainer
from check_support import ON_GPU, PLAN, TRAIN, check, require

PROMPTS, SAMPLES, LENGTH, WORDS = 2, 2, 4, 32
MODEL = Path("model").absolute()
JOB = [
    f"actor_rollout_ref.model.path={MODEL}",
    f"critic.model.path={MODEL}",
    f"data.train_batch_size={PROMPTS}",
    f"data.max_response_length={LENGTH}",
    f"actor_rollout_ref.rollout.n={SAMPLES}",
    f"actor_rollout_ref.actor.ppo_mini_batch_size={PROMPTS}",
    "actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu=1",
    "actor_rollout_ref.actor.optim.lr=3e-4",
    "actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu=1",
    "actor_rollout_ref.ref.log_prob_micro_batch_size_per_gpu=1",
    "critic.ppo_micro_batch_size_per_gpu=1",
    "trainer.n_gpus_per_node=1",
]


def configuration(job: Sequence[str] = JOB) -> Any:
    from hydra import compose, initialize_config_dir

    trainer = importlib.import_module("verl.trainer.main_ppo")
    flags = dict(argument.split("=") for argument in PLAN["arguments"] if argument.startswith("--"))
    planned = [argument for argument in PLAN["arguments"] if not argument.startswith("--")]
    with initialize_config_dir(str(Path(str(trainer.__file__)).parent / "config"), version_base=None):
        return compose(flags.get("--config-name", "ppo_trainer"), overrides=[*planned, *job])


def save_model() -> None:
    """A tiny Qwen2 of random weights, with a head size that vLLM, SGLang and flash-attn all take."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast, Qwen2Config, Qwen2ForCausalLM

    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "intermediate_size": 128, "num_hidden_layers": 1, "vocab_size": WORDS}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2}
    config = Qwen2Config(**sizes, **heads, pad_token_id=0, eos_token_id=1, tie_word_embeddings=True)
    Qwen2ForCausalLM(config).save_pretrained(MODEL)
    words = Tokenizer(
        models.WordLevel({"<pad>": 0, "<end>": 1, **{f"w{i}": i for i in range(2, WORDS)}}, unk_token="w2")
    )
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    special = {"pad_token": "<pad>", "eos_token": "<end>", "chat_template": "{{ messages[-1]['content'] }}"}
    PreTrainedTokenizerFast(tokenizer_object=words, **special).save_pretrained(MODEL)


def settings() -> str:
    from gpufleet_jobs import host, verl_gsm8k

    save_model()
    trainer = importlib.import_module("verl.trainer.main_ppo")
    files = {"train": Path("train.parquet"), "test": Path("test.parquet")}
    for algorithm in host.JOB["algorithms"]:
        config = configuration(verl_gsm8k.overrides(algorithm, MODEL, files, Path(), host.JOB["gpus"] or 1))
        parts = {"config": config, "use_reference_policy": algorithm == "grpo", "use_critic": algorithm == "ppo"}
        if hasattr(trainer, "validate_config"):
            trainer.validate_config(**parts)
        else:
            trainer.RayPPOTrainer._validate_config(SimpleNamespace(**parts))
    return f"the trainer imports, and accepts the planned overrides for {' and '.join(host.JOB['algorithms'])}"


def imports(*modules: str) -> str:
    for module in modules:
        importlib.import_module(module)
    return f"{' and '.join(modules)} can be imported"


def flash_attention() -> str:
    import torch
    from flash_attn import flash_attn_func

    if not ON_GPU:
        return "it loads; its kernels need a GPU"
    parts = torch.randn(3, 2, 16, 2, 64, device="cuda", dtype=torch.bfloat16)
    expected = torch.nn.functional.scaled_dot_product_attention(*parts.float().transpose(2, 3)).transpose(1, 2)
    require(torch.allclose(flash_attn_func(*parts).float(), expected, atol=0.05), "it gives a wrong result")
    return "its kernel gives the right result"


def vllm_kernels() -> str:
    import torch
    import vllm

    if not ON_GPU:
        return f"vLLM {vllm.__version__} imports; its kernels need a GPU"
    from vllm import _custom_ops

    values = torch.randn(4, 64, device="cuda", dtype=getattr(torch, PLAN["settings"]["dtype"]))
    result = torch.empty_like(values)
    _custom_ops.rms_norm(result, values, torch.ones_like(values[0]), 1e-6)
    expected = torch.nn.functional.rms_norm(values, (64,), eps=1e-6)
    require(torch.allclose(result, expected, atol=0.05), "vLLM's RMS norm gives a wrong result")
    return f"a kernel of vLLM {vllm.__version__} gives the right result; its engine was not started"


def gpu_worker(config: Any) -> Any:
    """The trainer's own worker, FSDP included."""
    from verl.workers.fsdp_workers import ActorRolloutRefWorker

    os.environ.update(RANK="0", WORLD_SIZE="1", MASTER_ADDR="127.0.0.1", MASTER_PORT="0")
    os.environ["DIST_INIT_METHOD"] = f"file://{Path('rendezvous').absolute()}"
    worker = ActorRolloutRefWorker(config, "actor_rollout")
    worker.init_model()
    attention = worker.actor_module_fsdp.config._attn_implementation
    require(attention == PLAN["settings"]["attention"], f"the model was built with {attention} attention")
    return worker


def cpu_worker(config: Any) -> Any:
    """FSDP needs a GPU, so this puts the worker's rollout and actor together without it."""
    import torch
    from transformers import AutoModelForCausalLM
    from verl.workers.actor import DataParallelPPOActor
    from verl.workers.rollout import HFRollout

    torch.distributed.init_process_group("gloo", f"file://{Path('rendezvous').absolute()}", rank=0, world_size=1)
    # verl calls these on whatever device it has, and torch.cpu lacks them.
    idle = {
        "empty_cache": lambda: None,
        "memory_allocated": int,
        "memory_reserved": int,
        "mem_get_info": lambda: (0, 0),
    }
    vars(torch.cpu).update(idle)
    model = AutoModelForCausalLM.from_pretrained(MODEL, attn_implementation=PLAN["settings"]["attention"])
    actor = DataParallelPPOActor(config.actor, model, torch.optim.AdamW(model.parameters(), lr=config.actor.optim.lr))
    return SimpleNamespace(actor=actor, rollout=HFRollout(model, config.rollout), actor_module_fsdp=model)


def policy_step() -> str:
    """Sample answers, reward every other one, and see the policy move towards those."""
    import torch
    from verl import DataProto

    os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = "lo"
    worker = (gpu_worker if ON_GPU else cpu_worker)(configuration().actor_rollout_ref)
    dtypes = set()
    worker.actor_module_fsdp.lm_head.register_forward_hook(lambda _, __, logits: dtypes.add(str(logits.dtype)))
    ids = torch.randint(3, WORDS, (PROMPTS, LENGTH))
    tensors = {
        "input_ids": ids,
        "attention_mask": torch.ones_like(ids),
        "position_ids": torch.arange(LENGTH).expand_as(ids),
    }
    prompts = DataProto.from_dict(tensors, meta_info={"eos_token_id": 1, "pad_token_id": 0})
    batch = worker.rollout.generate_sequences(prompts.repeat(SAMPLES, interleave=True).to(PLAN["device"]))
    require(len(batch) == PROMPTS * SAMPLES, f"{len(batch)} answers where {PROMPTS * SAMPLES} were asked for")
    batch.meta_info.update(temperature=1.0, micro_batch_size=1, use_dynamic_bsz=False)
    mask = batch.batch["attention_mask"][:, -LENGTH:]
    advantages = mask * (torch.arange(len(batch), device=mask.device) % 2 * 2.0 - 1)[:, None]
    before = worker.actor.compute_log_prob(batch)[0]
    batch.batch.update({"response_mask": mask, "old_log_probs": before, "advantages": advantages})
    worker.actor.update_policy(batch)
    gain = ((worker.actor.compute_log_prob(batch)[0] - before) * advantages).sum().item()
    require(gain > 0, f"the policy did not move towards the reward ({gain:.4f})")
    dtype = PLAN["settings"]["dtype"]
    require(dtypes == {f"torch.{dtype}"}, f"the model computed in {sorted(dtypes)}, not {dtype}")
    return f"{len(batch)} rollouts and a policy step in {dtype} raised the rewarded log-probability by {gain:.3f}"


def main() -> None:
    chosen = PLAN["settings"]
    flash = chosen["attention"] == "flash_attention_2"
    check("verl-settings", settings)
    if flash:
        check("flash-attn", flash_attention)
    if ON_GPU and chosen.get("trainer") == "megatron":  # Transformer Engine's library needs the driver
        check("megatron", partial(imports, "transformer_engine.pytorch", "verl.workers.megatron_workers"))
    if chosen["rollout"] == "vllm":
        check("vllm", vllm_kernels)
    elif chosen["rollout"] == "sglang":
        modules = ["sglang", "sgl_kernel"] if ON_GPU else ["sglang"]
        check("sglang", partial(imports, *modules))
    elif ON_GPU or not flash:
        check("verl-step", policy_step)
    if TRAIN and ON_GPU:
        from gpufleet_jobs.host import JOB

        for algorithm in JOB["algorithms"]:
            check(f"verl-{algorithm}", partial(verl_trainer.train, algorithm, MODEL))


if __name__ == "__main__":
    main()
