"""What is done inside a host's container: wait for a phase, do damage, or describe the live environment."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
import zlib
from pathlib import Path

PREFIX = Path("/home/lab/gpufleet")
BUILDING = PREFIX / "generations/pytorch/.building"
WORK = "import numpy, ssl, sqlite3, torch.late; assert numpy.linalg.det(numpy.eye(3)) == 1; print(torch.late.version)"
CONTENTS = "etc/gpufleet/contents.json"
OF_THE_BUILD = ("RECORD", "history", "state.json", "uv_cache.json", ".lock")  # they hold times and paths' hashes


def processes(*starts):
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            words = (folder / "cmdline").read_text(errors="replace").split("\0")
            if folder.name != str(os.getpid()) and os.path.basename(words[0]).startswith(starts):
                yield int(folder.name), folder.stat().st_uid


def until(condition):
    """It gives up when the driver closes its standard input."""
    os.set_blocking(0, False)
    while not (found := condition()):
        with contextlib.suppress(BlockingIOError):
            os.read(0, 1) or sys.exit(3)
        time.sleep(0.01)
    return found


def kill(find):
    for pid, _ in until(lambda: list(find())):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def strike(phase, delay, fault, room):
    reached = {"conda": BUILDING.is_symlink, "wheels": (BUILDING / "etc/conda/activate.d/gpufleet.sh").exists}
    if phase in reached:
        until(reached[phase])
    elif not os.read(0, 1):  # the driver sends a byte when the phase begins
        sys.exit(3)
    time.sleep(float(delay))
    if fault == "module killed":  # what it has started lives on
        kill(lambda: (row for row in processes("python3") if row[1]))
    elif fault == "installer killed":
        kill(lambda: (row for row in processes("uv", "micromamba", *["python"] * (phase == "verify")) if row[1]))
    elif fault == "SSH cut":
        kill(lambda: processes("sshd: lab", "notty", "0", "1", "2", "3"))
    elif fault == "disk full":
        with open("/home/lab/filler", "wb") as filler, contextlib.suppress(OSError):
            while (free := os.statvfs("/home/lab")).f_bavail * free.f_frsize > int(room) + 4096:
                size = os.fstat(filler.fileno()).st_size
                os.posix_fallocate(filler.fileno(), size, min(1 << 24, free.f_bavail * free.f_frsize - int(room)))


def summed(path, root):
    """A binary's size, since the prefix is written into it; a text's checksum, without the prefix."""
    with path.open("rb") as file:
        start = file.read(1024)
        return path.stat().st_size if b"\0" in start else zlib.crc32((start + file.read()).replace(bytes(root), b""))


def describe(*options):
    """Its torch, once it has done some work, and a checksum of each file."""
    if not os.path.lexists(link := PREFIX / "envs/pytorch"):
        return None
    root, sums = link.resolve(), {}
    version = subprocess.check_output([link / "bin/python", *options, "-c", WORK], text=True).strip()
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != "__pycache__"]
        for path in (Path(folder, name) for name in names if name not in OF_THE_BUILD):
            sums[str(path.relative_to(root))] = 0 if path.is_symlink() or "conda-meta" in folder else summed(path, root)
    # The list of contents gives the size of each RECORD, which differs between builds. Its names must not.
    sums[CONTENTS] = zlib.crc32(" ".join(json.loads((root / CONTENTS).read_text())["files"]).encode())
    return {"torch": version, "files": sums}


if __name__ == "__main__":
    print(json.dumps({"strike": strike, "describe": describe}[sys.argv[1]](*sys.argv[2:])))
