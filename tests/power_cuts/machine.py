"""A machine that is its own controller, and has its prefix, locks and caches on one disk."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from faults import inside, web
from support import ROOT, files

# These hold times, or hashes and sizes of files that do.
_OF_THE_BUILD = ("RECORD", "history", "uv_cache.json", "contents.json", ".lock")


class Run:
    """`gpufleet apply`, in the background."""

    def __init__(self, machine, torch):
        self.log = machine.folder / "run.log"
        self._mark = f"GPUFLEET_POWER_CUTS={machine.folder}\0".encode()
        stack = {"name": "pytorch", "pins": {"torch": torch, "python": web.PYTHON}, "packages": web.PLANS[torch]}
        own = {name: str(machine.folder / "resolvers") for name in ("UV_CACHE_DIR", "RATTLER_CACHE_DIR")}
        own |= {"GPUFLEET_POWER_CUTS": str(machine.folder), "PYTHONDONTWRITEBYTECODE": ""}
        own |= {name: str(machine.folder / "tmp") for name in ("TMPDIR", "ANSIBLE_LOCAL_TEMP", "ANSIBLE_REMOTE_TEMP")}
        arguments = ["apply", "-i", machine.folder / "hosts.json", "-e", json.dumps({"gpufleet_stacks": [stack]})]
        with self.log.open("w") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "gpufleet", *arguments],
                cwd=ROOT,
                env=os.environ | own,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def must_succeed(self):
        assert self.process.wait(900) == 0, f"apply failed:\n{self.log.read_text()[-1500:]}"

    def send(self, number):
        """Signal each process of this run, and count them. Ansible's workers have sessions of their own."""
        count = 0
        for path in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if self._mark in path.read_bytes():
                    os.kill(int(path.parent.name), number)
                    count += 1
        return count

    def kill(self):
        while self.send(signal.SIGKILL):
            time.sleep(0.05)
        self.process.wait()


class Machine:
    def __init__(self, folder, disk, url):
        self.folder, self.disk, self.prefix = folder, disk, disk.path / "prefix"
        self.link = self.prefix / "envs/pytorch"
        variables = {
            "ansible_connection": "local",
            "ansible_python_interpreter": sys.executable,
            "gpufleet_gpus": [],
            "gpufleet_prefix": str(self.prefix),
            "gpufleet_lock_dir": str(disk.path / "locks"),
            "gpufleet_cache_dir": str(disk.path / "controller"),
            "gpufleet_sources": ["pypi"],
            "gpufleet_pypi_index": f"{url}/simple",
            "gpufleet_conda_channel": f"{url}/conda",
        }
        files(folder, {"hosts.json": json.dumps({"all": {"hosts": {"node": variables}}}), "tmp/.keep": ""})

    def prepare_upgrade(self, cold):
        """Leave the next run something to build, and with `cold` to download. What is there has long been on disk."""
        for path in self.prefix.glob("generations/pytorch/[0-9]*"):
            if not path.samefile(self.link):
                shutil.rmtree(path)
        if cold:
            shutil.rmtree(self.prefix / "cache")
        self.disk.restart()

    def live_files(self):
        """Have the live environment work, and hash each of its files. Generations 1 to 9 have paths of one length."""
        if not self.link.is_symlink():
            return None
        root, sums = self.link.resolve(), {}
        work = subprocess.run([self.link / "bin/python", "-B", "-c", inside.WORK], capture_output=True, check=False)
        assert work.returncode == 0, f"the live environment does not work: {work.stderr.decode()[-300:]}"
        for folder, folders, names in os.walk(root):
            folders[:] = [name for name in folders if name != "__pycache__"]
            for path in (Path(folder, name) for name in names if name not in _OF_THE_BUILD):
                content = os.fsencode(os.readlink(path)) if path.is_symlink() else path.read_bytes()
                if path.parent.name == "conda-meta":  # its hashes are of files that name the generation
                    content = json.dumps(json.loads(content)["files"]).encode()
                sums[str(path.relative_to(root))] = hashlib.sha256(content.replace(bytes(root), b"")).hexdigest()
        return sums
