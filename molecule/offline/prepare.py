"""Make the bundle where there is a network, cut every container's route out, and install gpufleet in one of them."""

import json
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml
from lab import INVENTORY, ROOT, SHARED, WORK, as_root, commit, run

SUDO = """apt-get update -qq; apt-get install -y -qq --no-install-recommends sudo
echo 'lab ALL=NOPASSWD: ALL' >>/etc/sudoers"""
FAR = f"""cd /home; cp -r {SHARED}/lab .; ln -s {SHARED}/lab.bundle .; install -m 600 lab/key key
tar -xf lab.bundle controller; sh controller/install.sh gpufleet; rm -r controller
printf '#!/bin/sh\\ncd /home; HOME=/home exec gpufleet/bin/gpufleet "$@" -i lab/hosts.yml\\n' >far; chmod +x far"""


class EmptyMirror(BaseHTTPRequestHandler):
    def do_GET(self):
        with (SHARED / "asked").open("a") as asked:
            print(self.path, file=asked)
        self.send_error(404)


def inventory(kernel):
    def address(name):
        return as_root(name, "hostname -i").strip()

    gated = {"git": str(SHARED / "gated"), "commit": "v1"}
    hosts = {
        "declared": {
            "gpufleet_gpus": ["P40"],
            "gpufleet_driver": "535.183.01",
            "gpufleet_os": "debian12",
            "gpufleet_stacks": [{"name": "fairseq", "extras": ["apex"], "extensions": [gated]}],
            "apex_build_git": str(SHARED / "apex"),
            "apex_build_commit": "flags",
            "apex_build_extensions": ["cpp_ext", "cuda_ext"],
        },
        "bare": {"gpufleet_stacks": [{"name": "pytorch", "pins": {"torch": "1.12.1"}}], "nvidia_driver_kernel": kernel},
    }
    shared = {
        "ansible_user": "lab",
        "ansible_ssh_private_key_file": "/home/key",
        "ansible_ssh_common_args": "-o StrictHostKeyChecking=accept-new",
        "gpufleet_sources": ["pypi"],
        "gpufleet_package_image": "gpufleet-test-host",
    }
    hosts = {name: {**own, "ansible_host": address(name)} for name, own in hosts.items()}
    (SHARED / "lab").mkdir()
    (SHARED / "lab/hosts.yml").write_text(yaml.safe_dump({"all": {"hosts": hosts, "vars": shared}}))
    shutil.copy(WORK / "key", SHARED / "lab")


def main():
    folder = SHARED / "sys/bare/bus/pci/devices/0000:30:00.0"
    folder.mkdir(parents=True)
    for name, value in {"vendor": "10de", "device": "102d", "class": "030200"}.items():  # a K80
        (folder / name).write_text(f"0x{value}\n")
    as_root("bare", SUDO)
    inventory(as_root("bare", "apt-cache depends linux-headers-amd64").split("linux-headers-")[2].split()[0])
    run("ansible", "bare", "-i", INVENTORY, "-m", "gpufleet.stack.gpu_facts", "--tree", SHARED / "facts")
    for name in ("controller", "bare"):
        as_root(name, "rm -rf /usr/bin/python3* /var/lib/apt/lists/*")
    for name in ("controller", "bare", "declared"):
        as_root(name, "ip route delete default")
    commit(shutil.copytree(ROOT / "molecule/kernels/apex", SHARED / "apex"), "flags")
    commit(shutil.copytree(ROOT / "molecule/extensions/gated", SHARED / "gated"), "v1")
    with ThreadingHTTPServer(("127.0.0.1", 0), EmptyMirror) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        near = {
            "gpufleet_lock_dir": str(WORK / "locks"),
            "gpufleet_cache_dir": "~/.cache/gpufleet-tests",
            "gpufleet_wheel_cache": str(WORK / "wheels"),
            "gpufleet_apt_mirror": [f"http://127.0.0.1:{mirror.server_port}", "default"],
        }
        for index in (WORK.home() / ".cache/gpufleet-tests/made").glob("packages-*"):
            index.unlink()
        arguments = ["-i", SHARED / "lab/hosts.yml", "--facts", SHARED / "facts", "-e", json.dumps(near)]
        print(run("gpufleet", "bundle", *arguments, "-o", SHARED / "lab.bundle").stdout, file=sys.stderr)
        mirror.shutdown()
    for name in ("apex", "gated"):
        shutil.rmtree(SHARED / name)
    as_root("controller", FAR)


if __name__ == "__main__":
    main()
