"""For your training script: Trainer(args=training_arguments("out"), callbacks=[StallWatch()], ...)."""

from __future__ import annotations

import faulthandler
import os
import sys
import threading
from typing import Any

from transformers import TrainerCallback, TrainingArguments

from . import fit
from .host import JOB, devices


def training_arguments(output_dir: str | os.PathLike[str], **yours: Any) -> TrainingArguments:
    """Arguments that fit this host. Any of yours wins."""
    processes = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    wanted = {"output_dir": os.fspath(output_dir), **yours}
    return TrainingArguments(**fit.arguments(wanted, os.environ, bool(devices()), processes))


class StallWatch(TrainerCallback):  # type: ignore[misc]
    """Report a step that makes no progress, with every thread's stack, from a thread of its own. It ends nothing."""

    def __init__(self, seconds: float = JOB["stall_seconds"]) -> None:
        self.seconds, self.step = seconds, 0
        self._progress, self._ended = threading.Event(), threading.Event()

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.step, self._ended = state.global_step, threading.Event()
        threading.Thread(target=self._watch, args=(args.process_index, self._ended), daemon=True).start()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.step = state.global_step
        self._progress.set()

    on_substep_end = on_prediction_step = on_save = on_step_end

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._ended.set()
        self._progress.set()

    def _watch(self, rank: int, ended: threading.Event) -> None:
        while not ended.is_set():
            if not self._progress.wait(self.seconds):
                print(
                    f"gpufleet: step {self.step + 1} has stalled on rank {rank}: no progress in {self.seconds:g} s. "
                    "If the stacks below wait in a collective, run `gpufleet verify`, "
                    "or train on with `gpufleet-launch --mode accumulate`.",
                    file=sys.stderr,
                    flush=True,
                )
                faulthandler.dump_traceback(2)
                self._progress.wait()
            self._progress.clear()
