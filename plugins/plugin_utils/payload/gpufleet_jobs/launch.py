"""gpufleet-launch: start a training script on this host's GPUs, with its variables set before its Python starts."""

from __future__ import annotations

import argparse
import os
import shlex
import signal
import socket
import subprocess
import sys
from typing import Mapping, Sequence

from . import fit
from .host import JOB, PLAN, VISIBLE, become, devices

MODES = {
    "ddp": "one model, one process for each GPU",
    "single": "one GPU, and so a smaller effective batch",
    "accumulate": "one GPU, with gradients accumulated to the effective batch of ddp",
    "independent": "one process for each GPU; they share no gradients, so this trains separate models",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="gpufleet-launch", description=__doc__, allow_abbrev=False)
    parser.add_argument("--mode", choices=MODES, default="ddp", help=". ".join(f"{k}: {v}" for k, v in MODES.items()))
    parser.add_argument("--processes", type=int, metavar="N", help="default: one for each GPU")
    parser.add_argument("--env", action="append", default=[], metavar="NAME=VALUE", help="may be repeated")
    parser.add_argument(
        "--trainer-flags",
        action="store_true",
        help="pass the Trainer arguments as flags, for a script with HfArgumentParser",
    )
    parser.add_argument("--dry-run", action="store_true", help="print the variables and commands")
    parser.add_argument("script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    return parser


def variables(mode: str, names: Sequence[str], count: int) -> list[dict[str, str]]:
    """Return the environment variables of each command to start."""
    if mode == "ddp":
        old = tuple(int(part) for part in PLAN["pins"]["torch"].split(".")[:2]) < (2, 2)
        async_errors = "NCCL_ASYNC_ERROR_HANDLING" if old else "TORCH_NCCL_ASYNC_ERROR_HANDLING"
        defaults = {
            "NCCL_DEBUG": "WARN",
            async_errors: "1",  # a dead rank ends the others
            "OMP_NUM_THREADS": str(max(1, len(os.sched_getaffinity(0)) // count)),
        }
        only = {VISIBLE: ",".join(names[:count])} if names else {}
        return [{**{name: os.environ.get(name, value) for name, value in defaults.items()}, **only}]
    own = [{VISIBLE: name} for name in names] or [{}] * count
    if mode == "independent":
        return [{**own[index], fit.REPLICA: str(index)} for index in range(count)]
    return [{**own[0], fit.ACCUMULATE: str(count if mode == "accumulate" else 1)}]


def trainer_flags(
    arguments: Sequence[str], environment: Mapping[str, str], on_device: bool, processes: int
) -> list[str]:
    """Return the script's own arguments, and the fitting ones that it was not given."""
    scaled = argparse.ArgumentParser(add_help=False, allow_abbrev=False, argument_default=argparse.SUPPRESS)
    for name, kind in (("output_dir", str), ("seed", int), ("gradient_accumulation_steps", int)):
        scaled.add_argument(f"--{name}", f"--{name.replace('_', '-')}", dest=name, type=kind)
    known, rest = scaled.parse_known_args(arguments)
    given = {argument[2:].split("=")[0].replace("-", "_") for argument in rest if argument.startswith("--")}
    values = fit.arguments({**dict.fromkeys(given), **vars(known)}, environment, on_device, processes)
    return [*rest, *(f"--{name}={value}" for name, value in values.items() if name not in given)]


def _python(processes: int) -> list[str]:
    if processes == 1:
        return [sys.executable]
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        meeting = ["--master_addr=127.0.0.1", f"--master_port={probe.getsockname()[1]}"]
    return [sys.executable, "-m", "torch.distributed.run", f"--nproc_per_node={processes}", *meeting]


def _run_all(jobs: Sequence[tuple[dict[str, str], list[str]]]) -> int:
    children = [subprocess.Popen(command, env={**os.environ, **own}) for own, command in jobs]

    def stop(*_: object) -> None:
        for child in children:
            child.terminate()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    failed = [str(index) for index, child in enumerate(children) if child.wait() != 0]
    if failed:
        print(f"gpufleet-launch: replica {', '.join(failed)} failed", file=sys.stderr)
    return 1 if failed else 0


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    names = devices()
    if options.dry_run and not names:
        names = [str(index) for index in range(JOB["gpus"])]
    count = (len(names) or 1) if options.processes is None else options.processes
    if count < 1 or (names and count > len(names) and options.mode != "accumulate"):
        parser.error(f"--processes {count} does not fit the {len(names)} GPUs that are visible")
    if not all(assignment.find("=") > 0 for assignment in options.env):
        parser.error("--env takes NAME=VALUE")
    processes, jobs = count if options.mode == "ddp" else 1, []
    for own in variables(options.mode, names, count):
        own = {**own, **dict(assignment.split("=", 1) for assignment in options.env)}
        flags = (
            trainer_flags(options.arguments, own, bool(names), processes)
            if options.trainer_flags
            else options.arguments
        )
        jobs.append((own, [*_python(processes), options.script, *flags]))
    print(f"gpufleet-launch: {options.mode}: {MODES[options.mode]}", file=sys.stderr)
    if options.mode in ("accumulate", "independent") and not options.trainer_flags:
        print(
            "gpufleet-launch: the script must use gpufleet_jobs.trainer; if not, add --trainer-flags", file=sys.stderr
        )
    if options.dry_run:
        for own, command in jobs:
            print(*(f"{name}={shlex.quote(value)}" for name, value in own.items()), *map(shlex.quote, command))
    elif len(jobs) > 1:
        sys.exit(_run_all(jobs))
    else:
        os.environ.update(jobs[0][0])
        become(jobs[0][1])


if __name__ == "__main__":
    main()
