"""How long locking a project takes beside `uv pip compile`, and how often judging it reads a wheel."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest import mock

from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.fitting.contents import WheelReader
from bench import BIN, Row, environment

from gpufleet.cli import main

ROUNDS = 3
# What a project for fine-tuning asks for. Two of their dependencies have no wheel, and one holds GPU code.
PACKAGES = (
    *("torch>=2.4", "torchvision", "transformers", "datasets", "accelerate", "peft", "trl", "bitsandbytes"),
    *("gradio", "hydra-core", "langdetect", "matplotlib", "scipy", "sentencepiece", "wandb"),
)


def seconds(command: Sequence[str | Path], caches: Path | None) -> float:
    """Time a command that finds no lock. Without `caches`, uv has not seen the packages before."""
    with tempfile.TemporaryDirectory(prefix="gpufleet-") as fresh:
        Path(fresh, "gpufleet").mkdir()
        variables = {"XDG_STATE_HOME": fresh, "UV_CACHE_DIR": str(caches or fresh), "UV_SYSTEM_CERTS": "1"}
        started = time.perf_counter()
        subprocess.run(command, env=environment() | variables, capture_output=True, check=True)
        return time.perf_counter() - started


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory(prefix="gpufleet-") as name:
        folder = Path(name)
        (folder / "gpufleet").mkdir()
        (project := folder / "requirements.txt").write_text("\n".join(PACKAGES))
        lock = ["export", f"--project={project}", "--gpu=H100", "--driver=580", "--source=pypi", "-o", f"{folder}/out"]
        plain: list[str | Path] = [BIN / "uv", "pip", "compile", project, "--python-version=3.12"]
        plain.append(f"--python={sys.executable}")  # or it first tries to download a Python
        with mock.patch.dict(os.environ, XDG_CACHE_HOME=name, XDG_STATE_HOME=name):
            with mock.patch.object(WheelReader, "_contents", autospec=True, side_effect=WheelReader._contents) as read:
                main(lock)
            counts = Counter(call.args[2]["sha256"] for call in read.call_args_list)
            yield Row(
                f"judging a project of {len(counts)} wheels: the most reads of one", max(counts.values()), "", most=1
            )
            for work, caches in (("with uv's cache empty", None), ("with it full", folder / "uv")):
                times = [(seconds([BIN / "gpufleet", *lock], caches), seconds(plain, caches)) for _ in range(ROUNDS)]
                ours, theirs = map(min, zip(*times, strict=True))
                yield Row(f"locking it again, {work}", ours, "s", "`uv pip compile`", theirs, most=2)
