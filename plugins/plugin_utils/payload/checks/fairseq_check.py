"""fairseq's own commands preprocess a made-up corpus, train on it and translate."""

from __future__ import annotations

import os
import random
import re
from pathlib import Path
from unittest import mock

from check_support import ON_GPU, TRAIN, check, falling, has_apex_module, require, run

SIZES = {"train": 2000 if TRAIN else 400, "valid": 8, "test": 8}
UPDATES = 300 if TRAIN else 60
DEVICE = [] if ON_GPU else ["--cpu"]


def fairseq(command: str, *extra: str) -> str:
    launcher = "gpufleet-" if command.startswith("train") else ""
    return run(*f"{launcher}fairseq-{command}".split(), *extra)


def picks_up_apex() -> str:
    """fairseq goes on in silence when Apex fails to import. It looks for Apex only where it sees a GPU."""
    import fairseq.modules
    import fairseq.optim.adam

    with mock.patch("torch.cuda.is_available", return_value=True):
        layer = fairseq.modules.LayerNorm(8)
    require(any(kind.__module__.startswith("apex.") for kind in type(layer).__mro__), "it uses torch's LayerNorm")
    used = ["FusedLayerNorm"]
    if hasattr(fairseq.optim.adam, "get_fused_adam_class"):  # not in the releases before 0.10
        require(fairseq.optim.adam.get_fused_adam_class(), "it finds no fused Adam")
        used.append("fused Adam")
    return f"it uses Apex's {' and '.join(used)}"


def preprocess() -> str:
    """The task is to reverse a sentence."""
    generator = random.Random(0)
    for split, size in SIZES.items():
        sentences = [generator.choices("abcdefgh", k=generator.randint(3, 6)) for _ in range(size)]
        for language, step in (("src", 1), ("tgt", -1)):
            Path(f"{split}.{language}").write_text("".join(" ".join(words[::step]) + "\n" for words in sentences))
    fairseq(
        "preprocess -s src -t tgt --trainpref train --validpref valid --testpref test --joined-dictionary --destdir bin"
    )
    return f"{SIZES['train']} sentence pairs"


def train() -> str:
    shape = " ".join(
        f"--{side}-layers 1 --{side}-embed-dim 64 --{side}-ffn-embed-dim 64 --{side}-attention-heads 2"
        for side in ("encoder", "decoder")
    )
    output = fairseq(
        f"train bin --arch transformer {shape} --optimizer adam --lr 3e-3 --dropout 0",
        *["--max-tokens", "256", "--max-update", str(UPDATES)],
        *["--num-workers", "0", "--save-dir", "checkpoints", "--no-epoch-checkpoints", "--log-format", "json"],
        *DEVICE,
    )
    return (
        falling([float(loss) for loss in re.findall(r'"train_loss": "?([^",]+)', output)], 0.8)
        + f" in {UPDATES} updates"
    )


def generate() -> str:
    """Only generation loads a checkpoint and runs beam search, where a torch that is too new breaks fairseq."""
    output = fairseq(
        "generate bin --path checkpoints/checkpoint_last.pt --beam 2 --max-len-b 10 --num-workers 0", *DEVICE
    )
    count = len(re.findall(r"^H-\d+\t", output, re.MULTILINE))
    require(count == SIZES["test"], f"{count} translations for {SIZES['test']} sentences")
    return f"{count} translations"


if __name__ == "__main__":
    if not TRAIN:  # one GPU is enough: torch's check has used each
        os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    if has_apex_module("fused_layer_norm_cuda"):
        check("fairseq-apex", picks_up_apex)
    check("fairseq-preprocess", preprocess)
    check("fairseq-train", train)
    check("fairseq-generate", generate)
