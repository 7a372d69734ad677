"""Turn the source releases of verl and fairseq into local git repositories, tagged `release`."""

import subprocess
import sys
import tempfile
from pathlib import Path

# fairseq's repository has these torch extensions and its source release does not.
EXTENSIONS = [
    "fairseq/clib/libbase/balanced_assignment.cpp",
    "fairseq/clib/libnat/edit_dist.cpp",
    "examples/operators/alignment_train_cpu.cpp",
]
STAND_IN = """#include <c10/core/ScalarType.h>
#include <pybind11/pybind11.h>
PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("size", [] { return c10::elementSize(c10::kFloat); }); }
"""


def unpack(name, version, target):
    with tempfile.TemporaryDirectory(dir=target) as folder:
        download = ["download", "--quiet", "--no-deps", f"--no-binary={name}", f"--dest={folder}", f"{name}=={version}"]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
        subprocess.run(["tar", "--no-same-owner", "-xf", *Path(folder).glob("*.tar.gz")], cwd=folder, check=True)
        return Path(folder, f"{name}-{version}").rename(target / name)


def commit(repository, tag):
    for command in (["init", "-q"], ["add", "-Af"], ["commit", "-qm", tag], ["tag", tag]):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *identity, *command], cwd=repository, check=True)


def main(target):
    (target / "gitconfig").write_text("[safe]\n\tdirectory = *\n")
    verl = unpack("verl", "0.5.0", target)
    commit(verl, "release")
    actor = verl / "verl/workers/actor/dp_actor.py"
    actor.write_text(actor.read_text().replace("dtype=torch.bfloat16", "dtype=self.dtype"))
    commit(verl, "diverged")
    fairseq = unpack("fairseq", "0.12.2", target)
    for name in EXTENSIONS:
        (fairseq / name).parent.mkdir(parents=True, exist_ok=True)
        (fairseq / name).write_text(STAND_IN)
    commit(fairseq, "release")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
