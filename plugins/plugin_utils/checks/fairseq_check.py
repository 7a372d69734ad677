"""fairseq's own commands preprocess a made-up corpus, train on it and translate."""

from __future__ import annotations

import os
import random
import re
import subprocess
from pathlib import Path

from check_support import ON_GPU, PLAN, check, falling, require

SIZES = {"train": 400, "valid": 8, "test": 8}
DEVICE = [] if ON_GPU else ["--cpu"]
# One GPU is enough here: torch's check has used each.
ONE_GPU = {"CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]}


def fairseq(command: str, *extra: str) -> str:
    arguments = [*f"fairseq-{command}".split(), *extra]
    result = subprocess.run(
        arguments,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env={**os.environ, **ONE_GPU},
        check=False,
    )
    print(result.stdout)
    require(result.returncode == 0, f"{arguments[0]} failed: {result.stdout.strip().splitlines()[-1:]}")
    return result.stdout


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
        f"train bin --arch transformer {shape} --optimizer adam --lr 3e-3 --max-tokens 256 --max-update 60 --dropout 0",
        *["--num-workers", "0", "--save-dir", "checkpoints", "--no-epoch-checkpoints", "--log-format", "json"],
        *(PLAN["arguments"] if ON_GPU else DEVICE),
    )
    return falling([float(loss) for loss in re.findall(r'"train_loss": "([^"]+)"', output)], 0.8) + " in 60 updates"


def generate() -> str:
    """Only generation loads a checkpoint and runs beam search, where a torch that is too new breaks fairseq."""
    output = fairseq(
        "generate bin --path checkpoints/checkpoint_last.pt --beam 2 --max-len-b 10 --num-workers 0", *DEVICE
    )
    count = len(re.findall(r"^H-\d+\t", output, re.MULTILINE))
    require(count == SIZES["test"], f"{count} translations for {SIZES['test']} sentences")
    return f"{count} translations"


if __name__ == "__main__":
    check("fairseq-preprocess", preprocess)
    check("fairseq-train", train)
    check("fairseq-generate", generate)
