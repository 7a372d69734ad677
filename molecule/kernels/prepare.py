"""A repository with Apex's build interface, real cuDNN in NVIDIA's layout, ColossalAI's source, and decoy bridges."""

import hashlib
import json
import shutil
import zipfile
from pathlib import Path

from lab import SHARED, as_root, commit, download, run

CUDNN = "9.10.2.21"
DECOY = """for name in docker0 br-0123456789ab; do ip link add $name type bridge; ip link set $name up; done
ip link add port0 type veth peer name port1; ip link set port0 master br-0123456789ab up; ip link set port1 up
ip address add 192.0.2.1/24 dev br-0123456789ab; ip address add 198.51.100.1/24 dev docker0"""


def apex():
    repository = shutil.copytree(Path(__file__).with_name("apex"), SHARED / "apex")
    commit(repository, "flags")
    setup = repository / "setup.py"
    variables = 'VARIABLES = {"--cpp_ext": "APEX_CPP_EXT", "--cuda_ext": "APEX_CUDA_EXT"}'
    setup.write_text(setup.read_text().replace("VARIABLES = {}", variables).replace("flag in sys.argv", "False"))
    commit(repository, "variables")
    (repository / "apex/optimizers.py").write_text("from torch._six import container_abcs\n")
    commit(repository, "unimportable")


def cudnn():
    """NVIDIA's own headers and libraries, from its wheel. The engines are left out for their size."""
    top, folder = SHARED / f"cudnn-linux-x86_64-{CUDNN}_cuda12-archive", SHARED / "nvidia/cudnn/redist"
    with zipfile.ZipFile(download(f"nvidia-cudnn-cu12=={CUDNN}")) as wheel:
        for name in wheel.namelist():
            if name.endswith((".h", "libcudnn.so.9", "libcudnn_graph.so.9")):
                path = top / name.removeprefix("nvidia/cudnn/")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(wheel.read(name))
    (top / "lib/libcudnn.so").symlink_to("libcudnn.so.9")
    archive = folder / f"cudnn/linux-x86_64/{top.name}.tar.xz"
    archive.parent.mkdir(parents=True)
    run("tar", "-cJf", archive, top.name, cwd=SHARED)
    entry = {
        "relative_path": str(archive.relative_to(folder)),
        "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
        "size": str(archive.stat().st_size),
    }
    manifest = {"release_label": "9.10.2", "cudnn": {"version": CUDNN, "linux-x86_64": {"cuda12": entry}}}
    (folder / "redistrib_9.10.2.json").write_text(json.dumps(manifest))


if __name__ == "__main__":
    apex()
    cudnn()
    download("colossalai==0.5.0", "--no-binary=colossalai")
    for host in ("builder", "second"):
        as_root(host, DECOY)
