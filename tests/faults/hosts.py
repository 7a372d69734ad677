"""One Docker host with its own controller's folders."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from support import ROOT, files

from . import web

LABEL = "gpufleet-faults"
_INSIDE = (Path(__file__).parent / "inside.py").read_text()


def docker(*arguments):
    return subprocess.check_output(["docker", *map(str, arguments)], stdin=subprocess.DEVNULL, text=True).strip()


class Run:
    """ansible-playbook site.yml, in the background."""

    def __init__(self, host, torch, delivery, pipelining):
        self.log = host.folder / f"{len(list(host.folder.glob('*.log')))}.log"
        stack = {"name": "pytorch", "pins": {"torch": torch, "python": web.PYTHON}, "packages": web.PLANS[torch]}
        variables = json.dumps({"gpufleet_stacks": [stack], "gpufleet_delivery": delivery})
        own = {name: str(host.folder / "resolvers") for name in ("UV_CACHE_DIR", "RATTLER_CACHE_DIR")}
        own |= {"ANSIBLE_LOCAL_TEMP": str(host.folder / "tmp"), "GPUFLEET_FAULTS": str(self.log)}
        own |= {"ANSIBLE_PIPELINING": str(pipelining), "PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": ""}
        own["ANSIBLE_SHOW_PER_HOST_START"] = "True"
        program = Path(sys.executable).with_name("ansible-playbook")
        with self.log.open("w") as output:
            self.process = subprocess.Popen(
                [program, "site.yml", "-i", host.folder / "hosts.json", "-e", variables],
                **{"cwd": ROOT, "env": os.environ | own, "start_new_session": True},
                **{"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output},
            )

    def succeeded(self):
        return self.process.wait(600) == 0

    def errors(self):
        lines = self.log.read_text().splitlines()
        return "\n".join([*(line[:600] for line in lines if re.match(r"\[ERROR|\[WARNING|fatal", line)), *lines[-3:]])

    def kill_all(self):
        """Ansible's workers and SSH have sessions of their own."""
        for path in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if f"GPUFLEET_FAULTS={self.log}\0".encode() in path.read_bytes():
                    os.kill(int(path.parent.name), signal.SIGKILL)


class Host:
    """A second container holds its address and its small disk, so that both outlast a restart."""

    def __init__(self, name, folder, port):
        self.name, self.container, self.folder = name, f"{LABEL}-{name}", folder / name
        self.torch = None  # that of its live environment
        disk = ["--opt=type=tmpfs", "--opt=device=tmpfs", "--opt=o=size=1g,uid=1000,gid=1000,mode=755"]
        docker("volume", "create", f"--label={LABEL}", *disk, self.container)
        run = ["run", "--detach", "--init", f"--label={LABEL}", f"--volume={self.container}:/home/lab"]
        holder = docker(*run, f"--network={LABEL}", "gpufleet-test-host", "sleep", "infinity")
        own = [
            f"--name={self.container}",
            f"--network=container:{holder}",
            f"--volume={folder}/key.pub:/opt/key.pub:ro",
        ]
        docker(*run, *own, "gpufleet-test-host")
        (network,) = json.loads(docker("inspect", holder))[0]["NetworkSettings"]["Networks"].values()
        url = f"http://{gateway()}:{port}/{name}"
        variables = {
            "ansible_host": network["IPAddress"],
            "ansible_user": "lab",
            "ansible_ssh_private_key_file": str(folder / "key"),
            "ansible_ssh_common_args": f"-o UserKnownHostsFile={self.folder}/known -o StrictHostKeyChecking=accept-new",
            "ansible_control_path_dir": str(self.folder),
            "gpufleet_prefix": "/home/lab/gpufleet",
            "gpufleet_sources": ["pypi"],
            "gpufleet_cache_dir": "cache",
            "gpufleet_pypi_index": f"{url}/simple",
            "gpufleet_conda_channel": f"{url}/conda",
            "gpufleet_no_proxy": gateway(),
        }
        files(self.folder, {"hosts.json": json.dumps({"all": {"hosts": {name: variables}}})})

    def shell(self, script):
        docker("exec", "--workdir=/home/lab", self.container, "sh", "-c", script)

    def inside(self, *arguments, user="root"):
        command = ["docker", "exec", "-i", f"--user={user}", self.container, "python3", "-c", _INSIDE]
        return subprocess.Popen([*command, *map(str, arguments)], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def describe(self, *options):
        output = self.inside("describe", *options, user="lab").communicate()[0]
        assert output, "the live environment does not work"
        return json.loads(output)

    def forget(self, caches, locks, everything=False):
        """So that the next run has something to do. The live generation stays, unless `everything` goes."""
        live = '[ "$each" -ef gpufleet/envs/pytorch ]'
        script = f'for each in gpufleet/generations/*/[0-9]*; do {live} || rm -rf "$each"; done; rm -rf .ansible'
        self.shell(script + " gpufleet/cache" * caches + " gpufleet" * everything)
        for name in (*["cache"] * caches, *[".gpufleet", "resolvers"] * locks):
            shutil.rmtree(self.folder / name, ignore_errors=True)


def gateway():
    return docker("network", "inspect", "--format={{(index .IPAM.Config 0).Gateway}}", LABEL)


def remove_all():
    for kind, listing in (("container", ["--all"]), ("volume", []), ("network", [])):
        if names := docker(kind, "ls", "--quiet", *listing, f"--filter=label={LABEL}").split():
            docker(kind, "rm", "--force", *names)
