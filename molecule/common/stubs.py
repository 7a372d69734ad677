"""What the stub packages of the dnf and apt scenarios share. It runs in the container `archive`."""

import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

SITE = Path("/srv/site")
KEY = SITE / "key.pub"

# It copies a driver's module to each kernel that has headers, where the real one would compile it.
DKMS = """#!/bin/sh
action=$1 kernels=$(ls /usr/lib/modules)
while [ $# -gt 0 ]; do
    [ "$1" != -k ] || kernels=$2
    shift
done
for kernel in $kernels; do
    built=/usr/lib/modules/$kernel/FOLDER/nvidia.ko
    case $action in
        remove) rm -f "$built" ;;
        status) [ ! -f "$built" ] || echo "nvidia/$(modinfo -F version "$built"), $kernel, x86_64: installed" ;;
        *)
            [ -e "/usr/lib/modules/$kernel/build" ] || continue
            for module in /usr/src/nvidia*/nvidia.ko; do
                [ ! -f "$module" ] || install -D "$module" "$built"
            done ;;
    esac
done
"""
# The rig's stand-in for a reboot writes the version of the loaded module to /run/loaded-driver.
NVIDIA_SMI = """#!/bin/sh
if [ ! -s /run/loaded-driver ]; then
    echo "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
    exit 9
fi
echo "name, driver_version, pci.bus_id"
echo "NVIDIA A100-SXM4-40GB, $(cat /run/loaded-driver), 00000000:30:00.0"
"""


@dataclass
class Package:
    name: str
    version: str  # as [EPOCH:]VERSION-RELEASE
    needs: list[str] = field(default_factory=list)
    provides: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    recommends: list[str] = field(default_factory=list)
    files: dict[str, str | bytes] = field(default_factory=dict)
    after_install: str = ""
    before_removal: str = ""
    source: str = ""

    def write_files(self, root):
        for name, content in self.files.items():
            path = root / name.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            path.chmod(0o755 if "bin/" in name else 0o644)


def call(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, check=False)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()[-3000:]
    return result.stdout


def branch_of(version):
    return int(version.split(".")[0])


@cache
def kernel_module(version, is_open):
    """Make an object file that has only the section which modinfo reads."""
    licence = "Dual MIT/GPL" if is_open else "NVIDIA"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "info").write_text(f"version={version}\0license={licence}\0")
        formats = ["--input-target=binary", "--output-target=elf64-x86-64"]
        call("objcopy", *formats, "--rename-section=.data=.modinfo", "info", "nvidia.ko", cwd=folder)
        return Path(folder, "nvidia.ko").read_bytes()


def nvcc(release):
    """Return the files of a compiler that tells its release and accepts any source."""
    script = f"#!/bin/sh\necho 'Cuda compilation tools, release {release}, V{release}.1'\n"
    return {f"/usr/local/cuda-{release}/bin/nvcc": script}


def make_key():
    SITE.mkdir(exist_ok=True)
    if not KEY.exists():
        call("gpg", "--batch", "--passphrase=", "--quick-generate-key", "stubs", "rsa2048", "sign", "never")
        KEY.write_bytes(call("gpg", "--armor", "--export", "stubs"))


def nvidia_folder(system, key_file):
    """Make a system's folder of NVIDIA's repository, with the key under the name that it has there."""
    folder = SITE / f"compute/cuda/repos/{system}/x86_64"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / key_file).write_bytes(KEY.read_bytes())
    return folder
