"""A lab of two stand-in hosts, which any release can run: today's, or one that is taken from git's history."""

import io
import json
import os
import subprocess
import sys
import tarfile
from collections import Counter
from pathlib import Path

from stand_ins import PYTHON, Fleet, publish, web
from support import ROOT, files, program

from gpufleet.commands import _bundle_installer

COMMITS = {"0.4.0": "9b3da98"}
# Ansible's last two arguments to ssh are the host and the command. This notes the one, and runs the other here.
SSH = """shift $(($# - 2))
echo "$1" >>{calls}
PATH={python}:/usr/bin:/bin exec sh -c "$2" """


def checkout(version, folder):
    """Unpack a release. A shallow clone needs `git fetch --unshallow` first."""
    archive = subprocess.check_output(["git", "archive", COMMITS[version]], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder)
    # As a namespace package it would be merged with today's collection, which is on the path too.
    (folder / "collections/ansible_collections/__init__.py").touch()
    return folder


def paths_of(source):
    """Return the variables that put a copy of gpufleet before the installed one."""
    return {"PYTHONPATH": f"{source}/src:{source}/collections", "ANSIBLE_COLLECTIONS_PATH": f"{source}/collections"}


def mirror(folder):
    """Fill a folder with all that the lab and its bundle need."""
    simple = web(folder) / "simple"
    publish(simple, "six", "1.16.0")
    for name, _, version in (item.partition("==") for item in _bundle_installer.lock_request()["requirements"]):
        publish(simple, name.lower().replace("-", "_"), version)
        (simple / name.lower().replace("-", "_")).rename(simple / name.lower())
    return folder


class Lab:
    """Both hosts have one lock. Host `a` also has a variable and a module file, and host `b` a token."""

    def __init__(self, folder, url, source, **variables):
        self.folder, self.source = folder, source
        stack = {"name": "pytorch", "packages": ["six"]}
        shared = {"gpufleet_gpus": [], "gpufleet_driver": None, "gpufleet_stacks": [stack]}
        self.inventory = Fleet(folder, url, "ab", **shared | variables).inventory
        own = {
            "gpufleet_stacks": [{**stack, "environment": {"HF_HOME": "/data/hf"}}],
            "gpufleet_modulefiles": str(folder / "modules"),
        }
        with_token = {"gpufleet_stacks": [{**stack, "environment": {"HF_TOKEN": "not-a-real-token"}}]}
        files(folder, {"host_vars/a.json": json.dumps(own), "host_vars/b.json": json.dumps(with_token)})

    def run(self, name, *arguments, code=0):
        caches = {name: str(self.folder / "resolvers") for name in ("UV_CACHE_DIR", "RATTLER_CACHE_DIR")}
        result = subprocess.run(
            [Path(sys.executable).with_name(name), arguments[0], "-i", self.inventory, *map(str, arguments[1:])],
            cwd=self.source,
            env={**os.environ, **caches, **paths_of(self.source)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == code, result.stdout[-4000:] + result.stderr[-4000:]
        return result.stdout

    def json(self, command, *arguments, code=0):
        return json.loads(self.run("gpufleet", command, "--json", *arguments, code=code))

    def provision(self):
        """Run site.yml through Ansible's SSH plugin. Return its output, and the number of calls to each host."""
        calls = files(self.folder, {"calls": ""}) / "calls"
        program(self.folder, "ssh", SSH.format(calls=calls, python=Path(sys.executable).parent))
        connection = {
            "ansible_connection": "ssh",
            "ansible_ssh_executable": str(self.folder / "ssh"),
            "ansible_ssh_transfer_method": "piped",
            "ansible_python_interpreter": "auto_silent",
        }
        return self.run("ansible-playbook", "site.yml", "-e", json.dumps(connection)), Counter(
            calls.read_text().split()
        )

    def apex_key(self):
        """Lock Apex for a T4 as host `a`, and return the key under which its wheel would be cached."""
        planned = {"stack": "{{ gpufleet_plan.stacks.pytorch }}"}
        wheel = {key: f"{{{{ apex.{key} }}}}" for key in ("source", "switches", "modules")}
        wheel |= {"name": "apex", "env": "pytorch", "compile": False, "prefix": "{{ gpufleet_prefix }}"}
        tasks = [
            {"assert": {"that": "'gpufleet_class_nvidia' in group_names"}},
            {"gpufleet.stack.select_apex": {**planned, "extensions": ["cpp_ext", "cuda_ext"]}, "register": "apex"},
            {"gpufleet.stack.cuda_wheel": {**planned, **wheel}, "register": "wheel"},
            {"copy": {"content": "{{ wheel.key }}", "dest": str(self.folder / "key")}},
        ]
        play = {"hosts": "a", "gather_facts": False, "roles": ["gpufleet.stack.gpu_plan"], "tasks": tasks}
        files(self.folder, {"apex.json": json.dumps([play])})
        gpu = {"gpufleet_gpus": ["T4"], "gpufleet_driver": "550.54.14"}
        self.run("ansible-playbook", self.folder / "apex.json", "-e", json.dumps(gpu))
        return (self.folder / "key").read_text()


def use_every_command(lab):
    """Live through an install, an upgrade, a rollback and damage. Yield each command's name and JSON as it ends."""
    yield "lock", lab.json("lock")
    yield "plan", lab.json("plan", "-l", "a")
    yield "apply", lab.json("apply")
    yield "verify", lab.json("verify", "-l", "a")
    yield "run", lab.json("run", "pytorch", "-l", "a", "--", "true")
    yield "bundle", lab.json("bundle", "--os", "debian12", "-o", lab.folder / "lab.bundle")
    publish(lab.folder.parent / "web/simple", "six", "1.17.0")
    yield "lock", lab.json("lock", "--upgrade", "--yes", "-l", "a")
    yield "apply", lab.json("apply", "-l", "a")
    yield "rollback", lab.json("rollback", "-l", "a")
    yield "history", lab.json("history", "-l", "a")
    yield "status", lab.json("status", code=1)
    yield "gc", lab.json("gc", "-l", "a")
    yield "cache", lab.json("cache", "-l", "a")
    broken = {"gpufleet_pins": {"torch": "2.4.1", "python": PYTHON}}
    yield "apply", lab.json("apply", "-l", "b", "-e", json.dumps(broken), code=1)
    (lab.folder / f"hosts/b/envs/pytorch/lib/python{PYTHON}/site-packages/torch/__init__.py").unlink()
    yield "verify", lab.json("verify", "-l", "b", code=1)
    yield "doctor", lab.json("doctor", "-l", "b", code=1)
    yield "remove", lab.json("remove", "pytorch", "-l", "b")
