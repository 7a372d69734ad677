"""Break runs of site.yml on Docker hosts. After each fault the live environment must work, and the next run must give
the files of a clean one.
"""

import argparse
import contextlib
import itertools
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import serve

from . import web
from .hosts import LABEL, Host, Run, docker, gateway, remove_all

# By phase, the task in which it lies and the longest wait, in seconds, from its start to the fault.
PHASES = {
    "probe": ("Probe the host", 0.6),
    "lock": ("Lock pytorch", 0.6),
    "download": ("Build pytorch", 1.5),
    "conda": ("Build pytorch", 0.5),
    "wheels": ("Build pytorch", 0.4),
    "verify": ("Verify the new generation", 0.8),
    "record": ("Verify the environments", 0.8),
}
OF_THE_SERVER = ("truncated", "corrupt", "429", "503")
FAULTS = {
    **dict.fromkeys(["controller killed", "Ctrl-C", "SSH cut", "restart", "disk full", "two runs"], tuple(PHASES)),
    "module killed": ("probe", "download", "conda", "wheels", "verify", "record"),
    "installer killed": ("conda", "wheels", "verify"),
    **dict.fromkeys(OF_THE_SERVER, ("lock", "download", "download", "download")),
}


def schedule(seed):
    """Without end. Each fault comes in turn, and goes through all its phases before it repeats one."""
    rng = random.Random(seed)
    phases = {fault: itertools.cycle(rng.sample(each, len(each))) for fault, each in FAULTS.items()}
    return ((number, fault, next(phases[fault])) for number, fault in enumerate(itertools.cycle(FAULTS)))


def strike(host, run, inside, fault, phase, rng):
    """Wait for the phase and do the damage. Whether the run was still under way."""
    while PHASES[phase][0] not in run.log.read_text() and run.process.poll() is None:
        time.sleep(0.02)
    with contextlib.suppress(BrokenPipeError):
        os.write(inside.stdin.fileno(), b".")
    while inside.poll() is None and run.process.poll() is None:
        time.sleep(0.01)
    under_way = run.process.poll() is None
    inside.communicate()
    if inside.returncode != 0 or (not under_way and "killed" not in fault) or run.process.poll() == 0:
        return False
    if fault == "controller killed" and rng.random() < 0.5:
        run.kill_all()
    elif fault in ("controller killed", "Ctrl-C"):  # its workers may live on
        os.killpg(run.process.pid, signal.SIGINT if fault == "Ctrl-C" else signal.SIGKILL)
    elif fault == "restart":
        docker("restart", "--time=0", host.container)
    return True


def one_round(host, clean, fault, phase, rng):
    """Whether the fault struck, and whether that run succeeded all the same."""
    first = phase != "verify" and rng.random() < 0.1
    host.forget(phase == "download" or rng.random() < 0.3, phase == "lock", first)
    before = None if first else clean[host.torch]
    torch, other, *_ = rng.sample([each for each in web.PLANS if not before or each != before["torch"]], 2)
    how = rng.choice(["controller", "direct"]), fault != "SSH cut" or rng.random() < 0.5
    if fault in OF_THE_SERVER:
        web.Unreliable.trouble[host.name] = (fault, phase == "download", rng.choice([1, 3, 12, 40]))
    else:
        room = rng.choice([0, 0, 1 << 16, 1 << 22, 1 << 25])
        inside = host.inside("strike", phase, rng.uniform(0, PHASES[phase][1]), fault, room)
    runs = [Run(host, torch, *how)]
    try:
        struck = fault in OF_THE_SERVER or strike(host, runs[0], inside, fault, phase, rng)
        if fault == "two runs":
            other = rng.choice([torch, other])
            runs.append(Run(host, other, *how))
        survived = all([run.succeeded() for run in runs])  # noqa: C419  # each must have ended
        web.Unreliable.trouble.pop(host.name, None)
        struck &= fault not in OF_THE_SERVER or web.Unreliable.spoilt.pop(host.name, 0) > 0
        if (fault == "SSH cut" and phase in ("conda", "wheels")) or (fault == "two runs" and other == torch):
            assert survived, "the run did not survive"
        after = host.describe("-B")  # the disk may be full
        assert after in (before, *clean.values()), f"the live environment is {difference(after, clean)}"
        host.shell("rm -f filler")
        runs.append(Run(host, torch, *how))
        assert runs[-1].succeeded(), "the next run failed"
        assert (after := host.describe()) == clean[torch], f"after the next run it is {difference(after, clean)}"
    except (AssertionError, subprocess.TimeoutExpired) as error:
        raise AssertionError("\n".join([str(error), *(run.errors() for run in runs)])) from None
    finally:
        for run in runs:
            run.kill_all()
    host.torch = torch
    return struck, survived


def difference(found, clean):
    if not found:
        return "gone"
    odd = sorted(dict(set(found["files"].items()) ^ set(clean[found["torch"]]["files"].items())))
    return f"torch {found['torch']}, unlike a clean one in {len(odd)} files: {odd[:5]}"


def clean_runs(host):
    for torch in web.PLANS:
        run = Run(host, torch, "controller", True)
        assert run.succeeded(), run.log.read_text()
        run.kill_all()
        host.torch = torch
        yield torch, host.describe()


def campaign(hosts, options):
    clean, counts, failures = dict(clean_runs(hosts[0])), Counter(), []
    rounds = (row for row in schedule(options.seed) if not options.only or options.only in (row[1], str(row[0])))
    rounds = iter(list(itertools.islice(rounds, 1 if options.only.isdigit() else options.count * 2)))

    def work(host):
        if host is not hosts[0]:
            next(clean_runs(host))
        while counts["all"] + len(failures) < options.count and (row := next(rounds, None)):
            number, fault, phase = row
            try:
                struck, survived = one_round(host, clean, fault, phase, random.Random(f"{options.seed} {number}"))
            except AssertionError as error:
                failures.append(row)
                print(f"{number}: {fault} in {phase}: FAILED: {error}", flush=True)
                host.shell("rm -rf filler gpufleet")
                next(clean_runs(host))
                continue
            counts.update(["all", fault, (fault, phase), (fault, survived)] * struck)
            print(f"{number}: {fault} in {phase}: {'ok' if struck else 'too late, not counted'}", flush=True)

    with ThreadPoolExecutor(len(hosts)) as pool:
        list(pool.map(work, hosts))
    print(f"\n| fault | {' | '.join(PHASES)} | all | the run itself succeeded |\n|{' --- |' * (len(PHASES) + 3)}")
    for fault in FAULTS:
        cells = [*(counts[fault, phase] or "" for phase in PHASES), counts[fault], counts[fault, True]]
        print(f"| {fault} | {' | '.join(map(str, cells))} |")
    print(f"\nseed {options.seed}: {counts['all']} faults survived, {len(failures)} not: {failures}")
    return bool(failures) or (counts["all"] < options.count and not options.only)


def main():
    parser = argparse.ArgumentParser(prog="faults", description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--hosts", type=int, default=3, help="at a time")
    parser.add_argument("--only", default="", help="the name of a fault, or the number of a round")
    options = parser.parse_args()
    remove_all()
    with tempfile.TemporaryDirectory(prefix=f"{LABEL}-") as name:
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", f"{name}/key"], check=True)
        docker("network", "create", "--internal", f"--label={LABEL}", LABEL)
        try:
            with serve(web.fill(Path(name, "web")), web.Unreliable, address=gateway()) as url:
                port = url.rpartition(":")[2]
                return campaign([Host(f"h{n}", Path(name), port) for n in range(options.hosts)], options)
        finally:
            remove_all()


sys.exit(main())
