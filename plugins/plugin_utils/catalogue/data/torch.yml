---
# Linux wheels of torch. In every list of rules the first row that matches a build applies.
#
# releases: `python` is the first and last CPython (3.7 is the oldest that gpufleet installs); a
# CPU's own wins.
# `variants` are the CUDA builds on PyTorch's index, which also has `cpu`. `pypi` is the build on PyPI.
# torchvision and torchaudio name the series that fits.
releases:
  - versions: [1.5.0, 1.5.1]
    python: ["3.7", "3.8"]
    x86_64: {variants: [cu92, cu101, cu102], pypi: cu102}
    companions: {torchvision: "0.6", torchaudio: "0.5"}
    source: PyPI file lists; pytorch/pytorch.github.io previous-versions.md
  - versions: [1.6.0]
    python: ["3.7", "3.8"]
    x86_64: {variants: [cu92, cu101, cu102], pypi: cu102}
    companions: {torchvision: "0.7", torchaudio: "0.6"}
    source: PyPI file lists; pytorch/pytorch.github.io previous-versions.md
  - versions: [1.7.0]
    python: ["3.7", "3.8"]
    x86_64: {variants: [cu92, cu101, cu102, cu110], pypi: cu102}
    companions: {torchvision: "0.8", torchaudio: "0.7"}
    source: PyPI file lists; pytorch/pytorch.github.io previous-versions.md
  - versions: [1.7.1]
    python: ["3.7", "3.9"]
    x86_64: {variants: [cu92, cu101, cu102, cu110], pypi: cu102}
    companions: {torchvision: "0.8", torchaudio: "0.7"}
    source: PyPI file lists; pytorch/pytorch.github.io previous-versions.md
  - versions: [1.8.0, 1.8.1]
    python: ["3.7", "3.9"]
    x86_64: {variants: [cu101, cu102, cu111], pypi: cu102}
    companions: {torchvision: "0.9", torchaudio: "0.8"}
    source: PyPI file lists; pytorch/pytorch.github.io previous-versions.md
  - versions: [1.9.0, 1.9.1]
    python: ["3.7", "3.9"]
    x86_64: {variants: [cu102, cu111], pypi: cu102}
    companions: {torchvision: "0.10", torchaudio: "0.9"}
    source: PyPI file lists; pytorch/pytorch.github.io previous-versions.md
  - versions: [1.10.0, 1.10.1, 1.10.2]
    python: ["3.7", "3.9"]
    x86_64: {variants: [cu102, cu111, cu113], pypi: cu102}
    aarch64: {variants: [], pypi: cpu}
    companions: {torchvision: "0.11", torchaudio: "0.10"}
    source: PyPI file lists; pytorch/pytorch.github.io previous-versions.md
  - versions: [1.11.0]
    python: ["3.7", "3.10"]
    x86_64: {variants: [cu102, cu113, cu115], pypi: cu102}
    aarch64: {variants: [], pypi: cpu}
    companions: {torchvision: "0.12", torchaudio: "0.11"}
    source: PyPI file lists; pytorch/pytorch.github.io previous-versions.md
  - versions: [1.12.0, 1.12.1]
    python: ["3.7", "3.10"]
    x86_64: {variants: [cu102, cu113, cu116], pypi: cu102}
    aarch64: {variants: [], pypi: cpu}
    companions: {torchvision: "0.13", torchaudio: "0.12"}
    source: PyPI file lists; pytorch/pytorch.github.io previous-versions.md
  - versions: [1.13.0, 1.13.1]
    python: ["3.7", "3.10"]
    x86_64: {variants: [cu116, cu117], pypi: cu117}
    aarch64: {variants: [], pypi: cpu}
    companions: {torchvision: "0.14", torchaudio: "0.13"}
    source: PyPI file lists; pytorch/pytorch.github.io previous-versions.md
  - versions: [2.0.0, 2.0.1]
    python: ["3.8", "3.11"]
    x86_64: {variants: [cu117, cu118], pypi: cu117}
    aarch64: {variants: [], pypi: cpu}
    companions: {torchvision: "0.15", torchaudio: "2.0"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.1.0, 2.1.1, 2.1.2]
    python: ["3.8", "3.11"]
    x86_64: {variants: [cu118, cu121], pypi: cu121}
    aarch64: {variants: [], pypi: cpu}
    companions: {torchvision: "0.16", torchaudio: "2.1"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.2.0, 2.2.1, 2.2.2]
    python: ["3.8", "3.12"]
    x86_64: {variants: [cu118, cu121], pypi: cu121}
    aarch64: {variants: [], pypi: cpu}
    companions: {torchvision: "0.17", torchaudio: "2.2"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.3.0, 2.3.1]
    python: ["3.8", "3.12"]
    x86_64: {variants: [cu118, cu121], pypi: cu121}
    aarch64: {variants: [], pypi: cpu}
    companions: {torchvision: "0.18", torchaudio: "2.3"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.4.0, 2.4.1]
    python: ["3.8", "3.12"]
    x86_64: {variants: [cu118, cu121, cu124], pypi: cu121}
    aarch64: {variants: [], pypi: cpu}
    companions: {torchvision: "0.19", torchaudio: "2.4"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.5.0, 2.5.1]
    python: ["3.9", "3.13"]
    x86_64: {variants: [cu118, cu121, cu124], pypi: cu124}
    aarch64: {variants: [], pypi: cpu, python: ["3.9", "3.12"]}
    companions: {torchvision: "0.20", torchaudio: "2.5"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.6.0]
    python: ["3.9", "3.13"]
    x86_64: {variants: [cu118, cu124, cu126], pypi: cu124}
    aarch64: {variants: [cu126], pypi: cpu}
    companions: {torchvision: "0.21", torchaudio: "2.6"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.7.0, 2.7.1]
    python: ["3.9", "3.13"]
    x86_64: {variants: [cu118, cu126, cu128], pypi: cu126}
    aarch64: {variants: [cu128], pypi: cpu}
    companions: {torchvision: "0.22", torchaudio: "2.7"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.8.0]
    python: ["3.9", "3.13"]
    x86_64: {variants: [cu126, cu128, cu129], pypi: cu128}
    aarch64: {variants: [cu129], pypi: cpu}
    companions: {torchvision: "0.23", torchaudio: "2.8"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.9.0, 2.9.1]
    python: ["3.10", "3.14"]
    x86_64: {variants: [cu126, cu128, cu129, cu130], pypi: cu128}
    aarch64: {variants: [cu126, cu128, cu130], pypi: cpu}
    companions: {torchvision: "0.24", torchaudio: "2.9"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.10.0]
    python: ["3.10", "3.14"]
    x86_64: {variants: [cu126, cu128, cu129, cu130], pypi: cu128}
    aarch64: {variants: [cu126, cu128, cu130], pypi: cpu}
    companions: {torchvision: "0.25", torchaudio: "2.10"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.11.0]
    python: ["3.10", "3.14"]
    x86_64: {variants: [cu126, cu128, cu129, cu130], pypi: cu130}
    aarch64: {variants: [cu126, cu128, cu130], pypi: cu130}
    companions: {torchvision: "0.26", torchaudio: "2.11"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.12.0, 2.12.1]
    python: ["3.10", "3.14"]
    x86_64: {variants: [cu126, cu129, cu130, cu132], pypi: cu130}
    aarch64: {variants: [cu126, cu130, cu132], pypi: cu130}
    companions: {torchvision: "0.27", torchaudio: "2.11"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.13.0]
    python: ["3.10", "3.14"]
    x86_64: {variants: [cu126, cu129, cu130, cu132], pypi: cu130}
    aarch64: {variants: [cu126, cu130, cu132], pypi: cu130}
    companions: {torchvision: "0.28", torchaudio: "2.11"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.14.0, 2.14.1]
    python: ["3.10", "3.14"]
    x86_64: {variants: [cu126, cu130, cu132], pypi: cu130}
    aarch64: {variants: [cu126, cu130, cu132], pypi: cu130}
    companions: {torchvision: "0.29", torchaudio: "2.11"}
    source: PyPI file lists; pytorch/pytorch RELEASE.md
  - versions: [2.15.0]
    python: ["3.11", "3.15"]
    x86_64: {variants: [cu130, cu132, cu134], pypi: cu132}
    aarch64: {variants: [cu130, cu132, cu134], pypi: cu132}
    companions: {torchvision: "0.29", torchaudio: "2.11"}
    source: PyPI file lists; pytorch/pytorch#190385
  - versions: [2.16.0]
    python: ["3.11", "3.15"]
    x86_64: {variants: [cu132, cu134], pypi: cu132}
    aarch64: {variants: [cu132, cu134], pypi: cu132}
    companions: {torchvision: "0.29", torchaudio: "2.11"}
    source: PyPI file lists; pytorch/pytorch#190385

# Machine code in libtorch_cuda. PTX is not counted: release wheels mostly have none.
architectures:
  - {machine: aarch64, variants: [cu126], torch: <2.9, value: [90], source: pytorch/pytorch aarch64_ci_build.sh}
  - {machine: aarch64, variants: [cu126], value: [80, 90], source: pytorch/pytorch aarch64_ci_build.sh}
  - {machine: aarch64, variants: [cu128], torch: <2.8, value: [90, 100, 120], source: pytorch/pytorch aarch64_ci_build.sh}
  - {machine: aarch64, variants: [cu128, cu129], value: [80, 90, 100, 120], source: pytorch/pytorch aarch64_ci_build.sh}
  - {machine: aarch64, value: [80, 90, 100, 110, 120], source: "read from the PyPI wheels of 2.11, 2.14 and 2.16"}
  - {variants: [cu92], value: [37, 50, 60, 70], source: "pytorch/builder#465; not checked against a wheel"}
  - {variants: [cu101, cu102], torch: <1.6, value: [37, 50, 60, 61, 70, 75], source: read from the PyPI wheel of 1.5.1}
  - {variants: [cu101, cu102], value: [37, 50, 60, 70], source: read from the PyPI wheels of 1.9.1 and 1.12.1}
  - {variants: [cu110], value: [37, 50, 60, 70, 75, 80], source: moi90/pytorch_compute_capabilities table.md}
  - variants: [cu111, cu113, cu115, cu116, cu117]
    value: [37, 50, 60, 70, 75, 80, 86]
    source: pytorch/builder manywheel/build_cuda.sh; read from the PyPI wheels of 1.13.1 and 2.0.1
  - {variants: [cu118], value: [37, 50, 60, 70, 75, 80, 86, 90], source: pytorch/builder manywheel/build_cuda.sh}
  - variants: [cu121, cu124, cu126]
    value: [50, 60, 70, 75, 80, 86, 90]
    source: read from the PyPI wheels of 2.1 to 2.7; pytorch/pytorch#182250
  - variants: [cu128]
    torch: ">=2.8,<2.11"
    value: [70, 75, 80, 86, 90, 100, 120]
    source: read from the PyPI wheels of 2.8 to 2.10
  - {variants: [cu129], torch: <2.9, value: [70, 75, 80, 86, 90, 100, 120], source: pytorch/pytorch build_cuda.sh}
  - variants: [cu128, cu129, cu130, cu132, cu134]
    value: [75, 80, 86, 90, 100, 120]
    source: "read from the PyPI wheels of 2.11 to 2.16; pytorch/pytorch#182250, #192256"

# The cuDNN that a build brings. A build with no row has no known version.
cudnn:
  - {variants: [cu92, cu101, cu102], value: 7.6.5, source: pytorch/builder; not checked against a wheel}
  - {variants: [cu110, cu111], value: 8.0.5, source: pytorch/builder; not checked against a wheel}
  - {variants: [cu113], torch: <1.12, value: 8.2.0, source: pytorch/builder; not checked against a wheel}
  - {variants: [cu113, cu115, cu116], value: 8.3.2.44, source: pytorch/pytorch RELEASE.md}
  - {variants: [cu117], value: 8.5.0.96, source: wheel metadata}
  - {variants: [cu118], torch: <2.4, value: 8.7.0.84, source: pytorch/pytorch RELEASE.md}
  - {variants: [cu121], torch: <2.4, value: 8.9.2.26, source: wheel metadata}
  - {variants: [cu118, cu121, cu124], value: 9.1.0.70, source: wheel metadata; pytorch/pytorch RELEASE.md}
  - {variants: [cu126], torch: <2.8, value: 9.5.1.17, source: wheel metadata}
  - {variants: [cu128], torch: <2.8, value: 9.7.1.26, source: pytorch/pytorch RELEASE.md}
  - {variants: [cu126], value: 9.10.2.21, source: pytorch/pytorch RELEASE.md}
  - {variants: [cu128, cu129], torch: <2.11, value: 9.10.2.21, source: wheel metadata}
  - {variants: [cu130], torch: <2.10, value: 9.13.0.50, source: pytorch/pytorch RELEASE.md}
  - {variants: [cu130], torch: <2.11, value: 9.15.1.9, source: pytorch/pytorch RELEASE.md}
  - {variants: [cu128, cu130], torch: <2.12, value: 9.19.0.56, source: wheel metadata}
  - {variants: [cu130, cu132], torch: <2.14, value: 9.20.0.48, source: wheel metadata}
  - {variants: [cu130, cu132], torch: <2.15, value: 9.24.0.43, source: wheel metadata}
  - {variants: [cu132], torch: <2.16, value: 9.26.0.51, source: wheel metadata}
  - {variants: [cu132], value: 9.28.1.4, source: wheel metadata}

glibc:
  - {torch: <2.6, value: "2.17", source: "PyPI wheel tags; pytorch/pytorch#51039"}
  - {torch: <2.7, machine: x86_64, variants: [cpu, cu118, cu124], value: "2.17", source: "pytorch/pytorch#123649"}
  - {value: "2.28", source: PyPI wheel tags}

cxx11_abi:
  - {torch: <2.6, value: false, source: "pytorch/pytorch#51039"}
  - {torch: <2.7, machine: x86_64, variants: [cpu, cu118, cu124], value: false, source: "pytorch/pytorch#123649"}
  - {value: true, source: "pytorch/pytorch#123649"}

# The oldest gcc for the C++ standard of torch's headers.
gcc:
  - {torch: <2.1, value: 7, source: "pytorch/pytorch RELEASE.md: C++14"}
  - {torch: <2.13, value: 9, source: "pytorch/pytorch RELEASE.md: C++17"}
  - {value: 11, source: "pytorch/pytorch RELEASE.md: C++20"}

# What torch needs beside it and does not declare.
requirements:
  - {torch: <2.3, value: [numpy<2], source: "pytorch/pytorch#107302: built against the NumPy 1 ABI"}
  - {value: [numpy], source: torch.Tensor.numpy}

# The build tools that torch.utils.cpp_extension can use. They hold unless a package needs otherwise, and are no part
# of a lock's name, so a new row moves no host.
tools:
  - {torch: <2.2, value: {setuptools: <70}, source: "the wheels of 1.8.1 to 2.1.2 import pkg_resources.packaging"}
  - {value: {}, source: "pytorch/pytorch#113023"}

# What a build needs from PyTorch's index, beside its companions.
from_index:
  - machine: aarch64
    variants: [cu128, cu129]
    torch: <2.9
    value: [triton]
    source: "pytorch/pytorch#149584, #157630; PyPI has triton for aarch64 only from 3.5"

# Companions that come from PyPI even if torch does not, and the releases there that fit.
from_pypi:
  - variants: [cu132, cu134]
    value: {torchaudio: ">=2.11.1"}
    source: "the index lacks it: pytorch/pytorch#193651. Read in PyPI's wheels: 2.11.0 takes only CUDA 13.0, 2.11.1 any 13"

# Builds that people report using but no release matrix lists. Only a pin selects one.
unconfirmed:
  - {variants: [cu129], torch: ">=2.9", value: true, source: absent from pytorch/pytorch RELEASE.md}
  - {variants: [cu130], torch: ">=2.15", value: true, source: "announced in pytorch/pytorch#190385 alone"}
  - {variants: [cu134], value: true, source: "announced in pytorch/pytorch#192256 alone"}
