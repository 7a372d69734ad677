"""Turn the source releases of verl and fairseq into local git repositories, tagged `release`."""

from lab import SHARED, commit, download, run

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


def unpack(name, version):
    run("tar", "--no-same-owner", "-xf", download(f"{name}=={version}", f"--no-binary={name}"), cwd=SHARED)
    return (SHARED / f"{name}-{version}").rename(SHARED / name)


def main():
    verl = unpack("verl", "0.5.0")
    commit(verl, "release")
    actor = verl / "verl/workers/actor/dp_actor.py"
    actor.write_text(actor.read_text().replace("dtype=torch.bfloat16", "dtype=self.dtype"))
    commit(verl, "diverged")
    fairseq = unpack("fairseq", "0.12.2")
    for name in EXTENSIONS:
        (fairseq / name).parent.mkdir(parents=True, exist_ok=True)
        (fairseq / name).write_text(STAND_IN)
    commit(fairseq, "release")


if __name__ == "__main__":
    main()
