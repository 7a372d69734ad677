"""Seeded damage to probes and logs, and what must hold all the same.

The tests try a fixed number of rounds. `python tests/fuzz.py probes|logs SECONDS [SEED]` goes on for that long.
"""

import argparse
import contextlib
import gzip
import io
import json
import random
import re
import signal
import sys
import time
import traceback
from collections import Counter

from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.doctor import findings, log_reader
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs import saved_facts
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver import plan_text
from doctor_samples import FAULTS, HARMLESS
from support import CATALOGUE, REPLAY, ROOT, plan

HANG = 5  # seconds of CPU time for one input
PROBES = [
    *(path.read_bytes() for path in sorted(REPLAY.glob("*/*"))),
    (ROOT / "tests/released/format-1/facts.json").read_bytes(),
    b"3b:00.0 3D controller [0302]: NVIDIA Corporation GP102GL [Tesla P40] [10de:1b38] (rev a1)\n",
    b"GPU 0: Tesla T4 (UUID: GPU-0)\nPyTorch version: 2.6.0\nOS: Ubuntu 22.04 (x86_64)\nLibc version: glibc-2.35\n",
    b"Driver Version : 535.183.01\nGPU 00000000:3B:00.0\n    Product Name : Tesla P40\n    FB Memory Usage\n",
    b"NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\n",
]
LOGS = [*(log.encode() for log in (*(row[1] for row in FAULTS), *HARMLESS)), (REPLAY / "h200/table.txt").read_bytes()]
ODD = [
    *b'null [] {} true "" -1 0 99 1e999 N/A 1.2.3 {gpu} \0 \xff \xff\xfe \xe2\x80 \x1b[ \x1b]0;'.split(),
    *(b"", b"\r", b"9" * 5000, b" " * 999, b"(pid=" * 99, "²٣显".encode()),
]
_PLANNED = set()


def damaged(rng, data, samples, times):
    for _ in range(times):
        words = [*re.finditer(rb'"[^"\n]*"|[\w.]+|\[\]|[^\w ]+| +', data[:30_000])] or [re.match(b"", data)]
        start, end = rng.choice(words).span()
        some = data[start : start + rng.randint(1, 12)]
        before, after = data[:start], data[end:]
        data = rng.choice(
            [
                before + rng.choice(ODD) + after,
                before + rng.choice(words)[0] + after,
                before + rng.randbytes(3) + after,
                before + some * rng.choice([2, 200, 200, 20_000]) + after,
                before + after[rng.randrange(200) :],
                before,
                data + rng.choice(samples),
                re.sub(rb"\d+", lambda digits: rng.choice([digits[0], digits[0], b"%d" % rng.randrange(200)]), data),
            ]
        )
    return data


def probe(rng):
    """Whether it was read. It is then planned or refused, never both."""
    try:
        host = saved_facts.read("node", damaged(rng, rng.choice(PROBES), PROBES, rng.randint(1, 3)), CATALOGUE)
    except InputError:
        return False
    if (kind := hash(repr(host.kind))) not in _PLANNED:
        _PLANNED.add(kind)
        found = plan(host)
        assert bool(found["stacks"]) != bool(found["conflicts"])
        assert json.loads(json.dumps(found))["name"] == "node"
        assert all(line.isprintable() for line in plan_text.lines(found))
    return True


def log(rng):
    """Whether a fault was found. Each finding is whole, and cannot drive the terminal."""
    data = damaged(rng, b"\n".join(rng.sample(LOGS, rng.randint(1, 5))), LOGS, rng.randint(0, 4))
    size = rng.choice([97, 4096, 1 << 20])
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    if rng.random() < 0.1:
        pieces = log_reader.pieces(io.BytesIO(damaged(rng, gzip.compress(data, mtime=0), LOGS, rng.randint(0, 1))))
    with contextlib.suppress(InputError):
        result = findings.in_log(pieces)
        assert all(each["evidence"] and each["cause"] and each["fix"] for each in result)
        assert all(line.isprintable() for line in findings.lines(result))
        return bool(result)
    return False


def _hung(*_):
    raise RuntimeError(f"no answer in {HANG} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["probes", "logs"])
    parser.add_argument("seconds", type=float, help="of CPU time")
    parser.add_argument("seed", type=int, nargs="?", default=0, help="of the first input; each has the next")
    options = parser.parse_args()
    signal.signal(signal.SIGVTALRM, _hung)
    seed, failures = options.seed, Counter()
    while time.process_time() < options.seconds:
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG)
        try:
            (probe if options.kind == "probes" else log)(random.Random(seed))
        except Exception as error:
            frames = [f"{frame.name}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)][-4:]
            failures[where := " ".join(frames)] += 1
            if failures[where] == 1:
                print(f"seed {seed}: {error!r:.100} in {where}", flush=True)
        seed += 1
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    print(f"{seed - options.seed} inputs, {failures.total()} failures")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
