"""A prefix that is filled in this process, by the real uv, from the stand-in servers."""

import hashlib
import subprocess
from dataclasses import replace

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.envs import convergence, drift
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch.delivery import Delivery
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.store import Store, site_packages
from stand_ins import PYTHON, publish, web
from support import host, plan, serve
from uv import find_uv_bin

STACK = plan(host("T4"), torch="2.6.0", python=PYTHON)["stacks"]["pytorch"]


class SmallHost:
    def __init__(self, folder, url):
        self.url, self.store = url, Store(str(folder / "prefix"))

        def row(pattern):
            (path,) = folder.glob(f"web/{pattern}")
            return {"file": path.name, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}

        installer = row("conda/linux-64/micromamba-*")
        lock = {
            "request": {"python": PYTHON, "torch_variant": None},
            "conda": {"installer": installer | {"file": f"linux-64/{installer['file']}"}, "packages": []},
            "wheels": [
                {"name": name, "version": version, "index": "pypi", **row(f"simple/{name}/{name}-{version}-*")}
                for name, version in (("six", "1.16.0"), ("torch", "2.6.0"))
            ],
            "git": None,
        }
        self.spec = convergence.Spec("pytorch", STACK, lock, None, {})

    @property
    def link(self):
        return self.store.link("pytorch")

    @property
    def site(self):
        return site_packages(self.link, PYTHON)

    def converge(self, script=None, **changes):
        """Return whether anything changed, and the generation's number. Each `script` makes another plan."""
        spec = replace(self.spec, scripts={script: ""} if script else {}, **changes)
        supply = Delivery({"conda": [f"{self.url}/conda"], "pypi": [f"{self.url}/simple"]})
        changed, generation = convergence.converge(self.store, spec, supply, False)
        return changed, int(generation.name)

    def drift(self):
        return list(drift.of_packages(self.store.live("pytorch")))

    def torch(self):
        """Return the version of torch that an activated shell finds, and the generation that it runs in."""
        code = "import sys, torch.late; print(torch.late.version, sys.prefix)"
        command = ["/bin/sh", "-c", '. "$0" && python -c "$1"', self.link / "bin/activate", code]
        return subprocess.check_output(command, env={"PATH": "/usr/bin:/bin"}, text=True).split()

    def by_hand(self, action, *packages):
        by_hand(self.link, self.url, action, *packages)


def by_hand(environment, url, action, *packages):
    options = [f"--default-index={url}/simple"] if action == "install" else []
    command = [find_uv_bin(), "pip", action, "--no-cache", f"--python={environment}/bin/python", *options, *packages]
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture
def url(tmp_path):
    folder = web(tmp_path / "web")
    for name, version in (("six", "1.16.0"), ("six", "1.17.0"), ("idna", "3.0")):
        publish(folder / "simple", name, version)
    with serve(folder) as address:
        yield address


@pytest.fixture
def small(tmp_path, url):
    return SmallHost(tmp_path, url)
