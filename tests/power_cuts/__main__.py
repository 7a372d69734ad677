"""Cut the power during `gpufleet apply`. The live environment must stay whole, and the next `apply` must give the
files of a clean install. It needs root, for a loop device.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from faults import web
from support import serve

from .disk import Disk
from .machine import Machine, Run

# By point: the files below the prefix whose appearance marks it, and the longest wait in seconds from then to the cut.
POINTS = {
    "download": ("cache/downloads/*/[!.]*", 0.3),
    "conda": ("cache/conda/pkgs/*", 1.0),
    "link": ("generations/pytorch/{new}/lib", 0.5),
    "wheels": ("generations/pytorch/{new}/bin/activate", 0.8),
    "built": ("generations/pytorch/{new}/etc/gpufleet/lock.json", 0.05),
    "state": ("generations/pytorch/{new}/etc/gpufleet/state.json", 3.0),
    "switch": ("envs/pytorch", 0.2),
    "end": (None, 0),
}
_HIGHEST_GENERATION = 7  # a round may add two


def wait_for(point, machine, run, before):
    pattern = POINTS[point][0]

    def is_reached():
        if point == "switch":
            return machine.link.is_symlink() and machine.link.resolve().name != str(before)
        return pattern and any(machine.prefix.glob(pattern.format(new=before + 1)))

    while not is_reached():
        if run.process.poll() is not None:
            run.must_succeed()
            assert point == "end" or is_reached(), "the run ended before the point of the cut"
            return
        time.sleep(0.01)


def one_round(machine, clean, old, point, rng):
    """Cut an upgrade from the plan `old`, or a first install, and repair it. Return the plan that is then live."""
    torch = rng.choice([each for each in web.PLANS if each != old])
    if old:
        machine.prepare_upgrade(cold=point in ("download", "conda") or rng.random() < 0.3)
    else:
        machine.disk.format()
    before = int(machine.link.resolve().name) if old else 0
    run = Run(machine, torch)
    try:
        wait_for(point, machine, run, before)
        time.sleep(rng.uniform(0, POINTS[point][1]))
        run.send(signal.SIGSTOP)
        if rng.random() < 0.4:
            machine.disk.write_back(rng, 100)
        machine.disk.cut(keep_journal=rng.random() < 0.8)
        run.kill()
        machine.disk.restart()
        problems = []
        try:
            assert machine.live_files() in (clean.get(old), clean[torch]), "the live environment is not whole"
        except (AssertionError, OSError, ValueError) as error:
            problems.append(f"after the cut: {error}")
        run = Run(machine, torch)
        try:
            run.must_succeed()
            odd = sorted(dict(set(machine.live_files().items()) ^ set(clean[torch].items())))
            assert not odd, f"{len(odd)} files are unlike a clean install's: {odd[:5]}"
        except (AssertionError, OSError, ValueError) as error:
            problems.append(f"after the next run: {error}")
        assert not problems, "\n".join(problems)
    finally:
        run.kill()
    return torch


def clean_installs(machine):
    found = {}
    for torch in web.PLANS:
        machine.disk.format()
        Run(machine, torch).must_succeed()
        found[torch] = machine.live_files()
    return found


def campaign(machine, count, seed):
    clean, repaired, failures = clean_installs(machine), Counter(), []
    live = list(clean)[-1]
    points = random.Random(seed).sample(list(POINTS), len(POINTS))
    for number in range(count):
        point = points[number % len(points)]
        if number % 3 == 2 or (live and int(machine.link.resolve().name) > _HIGHEST_GENERATION):
            live = None
        kind = "upgrade" if live else "first install"
        try:
            live = one_round(machine, clean, live, point, random.Random(f"{seed} {number}"))
        except AssertionError as error:
            failures.append(number)
            live = None
            print(f"{number}: {kind}, cut at {point}: FAILED: {error}", flush=True)
        else:
            repaired[kind] += 1
            print(f"{number}: {kind}, cut at {point}: repaired", flush=True)
    print(f"seed {seed}: {repaired.total()} of {count} power cuts repaired, {dict(repaired)}; not repaired: {failures}")
    return bool(failures)


def main():
    parser = argparse.ArgumentParser(prog="power_cuts", description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if os.geteuid() != 0:
        parser.error("it mounts a loop device; run it as root")
    with tempfile.TemporaryDirectory(prefix="gpufleet-power-") as name:
        folder = Path(name)
        disk = Disk(folder)
        try:
            with serve(web.fill(folder / "web")) as url:
                return campaign(Machine(folder, disk, url), options.count, options.seed)
        finally:
            disk.unmount()


sys.exit(main())
