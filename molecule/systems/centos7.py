"""Lay out a host with CentOS 7's real glibc in a folder. Its shell, core utilities and sshd are conda-forge's.

It has no Python, tar, curl or compiler, and no libstdc++ where a program would find one.
"""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import rattler

TOOLS = "opt/tools"
PACKAGES = ["sysroot_linux-64=2.17", "bash", "coreutils", "findutils", "grep", "openssh", "sed"]
FILES = {
    "etc/os-release": 'NAME="CentOS Linux"\nID="centos"\nVERSION_ID="7"\nPRETTY_NAME="CentOS Linux 7 (Core)"\n',
    "etc/passwd": "root:x:0:0::/root:/bin/bash\nlab:*:1000:1000::/home/lab:/bin/bash\nsshd:*:74:74::/:/bin/false\n",
    "etc/group": "root:x:0:\nlab:x:1000:\nsshd:x:74:\n",
    "etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
    "etc/sshd_config": (
        "HostKey /etc/host_key\nAuthorizedKeysFile /opt/key.pub\nStrictModes no\n"
        "SetEnv PATH=/usr/local/bin:/usr/bin\nSubsystem sftp internal-sftp\n"
    ),
}
LINKS = {
    "bin": "usr/bin",
    "sbin": "usr/sbin",
    "lib64": "usr/lib64",
    "usr/bin/sh": "bash",
    "etc/pki/tls/certs/ca-bundle.crt": "/etc/ssl/certs/ca-certificates.crt",
}


async def install_tools(root):
    os.environ["CONDA_OVERRIDE_GLIBC"] = "2.17"
    system = rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides.from_env())
    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=system)
    await rattler.install(records, root / TOOLS, alternative_target_prefix=f"/{TOOLS}", show_progress=False)


def lay_out(root):
    for folder in ("usr/bin", "usr/sbin", "etc/pki/tls/certs", "home/lab", "root", "tmp", "var/tmp", "var/empty"):
        (root / folder).mkdir(parents=True)
    (root / TOOLS / "var/empty").mkdir(parents=True, exist_ok=True)

    sysroot = root / TOOLS / "x86_64-conda-linux-gnu/sysroot"
    shutil.move(sysroot / "lib64", root / "usr/lib64")
    shutil.move(sysroot / "sbin/ldconfig", root / "usr/sbin")
    for name in ("getconf", "getent", "ldd"):
        shutil.move(sysroot / "usr/bin" / name, root / "usr/bin")
    shutil.rmtree(sysroot.parent)

    for name, text in FILES.items():
        (root / name).write_text(text)
    tools = {f"usr/bin/{path.name}": f"/{TOOLS}/bin/{path.name}" for path in (root / TOOLS / "bin").iterdir()}
    for name, target in (tools | LINKS).items():
        (root / name).symlink_to(target)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", root / "etc/host_key"], check=True)


if __name__ == "__main__":
    asyncio.run(install_tools(Path(sys.argv[1])))
    lay_out(Path(sys.argv[1]))
    os._exit(0)  # rattler's threads can crash an interpreter that shuts down around them
