"""gpufleet-fairseq-train: fairseq-train with flags that fit this host. Yours win. --dry-run prints the command."""

from __future__ import annotations

import sys
from typing import Sequence

from .host import JOB, PLAN, become, devices, gives


def flags(yours: Sequence[str], gpus: int) -> list[str]:
    """The memory flags are for a transformer on text, so they come only when you give no batch size."""
    chosen = list(PLAN["arguments"]) if gpus else []
    if gpus and not gives(yours, "--distributed-world-size", "--distributed-port", "--distributed-init-method"):
        chosen += ["--distributed-world-size", str(gpus)]
    if not gives(yours, "--max-tokens", "--batch-size", "--max-sentences"):
        chosen += ["--max-tokens", str(JOB["max_tokens"])]
        if not gives(yours, "--update-freq"):
            chosen += ["--update-freq", str(max(1, round(JOB["tokens_per_update"] / JOB["max_tokens"] / (gpus or 1))))]
        if JOB["save_memory"] and "--fp16" in chosen:
            chosen.append("--memory-efficient-fp16")
    return chosen


def main() -> None:
    yours = [argument for argument in sys.argv[1:] if argument != "--dry-run"]
    dry_run = "--dry-run" in sys.argv
    for flag, advice in PLAN["absent_flags"].items():
        if gives(yours, flag):
            sys.exit(f"gpufleet-fairseq-train: fairseq {PLAN['pins']['fairseq']} has no {flag}: {advice}")
    gpus = 0
    if "--cpu" not in yours:
        gpus = len(devices()) or (JOB["gpus"] if dry_run else 0)
    become(["fairseq-train", *flags(yours, gpus), *yours], dry_run)


if __name__ == "__main__":
    main()
