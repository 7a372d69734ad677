"""A local package index with wheels that hold GPU code, source releases, and projects to plan against it."""

import io
import json
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

from stand_ins import gpu_library, index, publish
from support import QuietHandler, files

CARDS = {"P40": "535.183.01", "A100": "550.54.15", "H100": "580.65.06", "5090": "580.65.06"}
CUDA_12, CUDA_13 = ("libcudart.so.12", "libtorch.so"), ("libcudart.so.13", "libtorch.so")

# A build backend that needs nothing from an index. It can install in place too.
BACKEND = """import os, zipfile
exec(open("about.py").read())

def build_wheel(folder, *_, editable=False, **__):
    with open(os.environ.get("BUILD_LOG", os.devnull), "a") as log:
        log.write(NAME + "\\n")
    file, info = f"{NAME}-{VERSION}-py3-none-any.whl", f"{NAME}-{VERSION}.dist-info"
    with zipfile.ZipFile(os.path.join(folder, file), "w") as wheel:
        if editable:
            wheel.writestr(f"{NAME}.pth", os.getcwd())
        else:
            wheel.write(f"{NAME}/__init__.py")
        needs = "".join(f"Requires-Dist: {item}\\n" for item in REQUIRES)
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\\nName: {NAME}\\nVersion: {VERSION}\\n{needs}")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(f"{info}/RECORD", "".join(f"{name},,\\n" for name in wheel.namelist()))
    return file

def build_editable(folder, *_, **__):
    return build_wheel(folder, editable=True)
"""
BUILD_SYSTEM = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
WITH_CUDA = {
    "setup.py": "from setuptools import setup\nfrom torch.utils.cpp_extension import CUDAExtension\n"
    'setup(name="knn", ext_modules=[CUDAExtension("knn._C", ["knn.cu"])])\n',
    "knn.cu": "",
}


def package(name, requires=(), version="1.0", code="", static=False):
    """The files of a package. Unless it is `static`, only its build code knows what it requires."""
    table = f'[project]\nname = "{name}"\nversion = "{version}"\ndependencies = {json.dumps(list(requires))}\n'
    return {
        "pyproject.toml": BUILD_SYSTEM + (table if static else ""),
        "backend.py": BACKEND,
        "about.py": f"NAME, VERSION, REQUIRES = {name!r}, {version!r}, {list(requires)!r}\n",
        f"{name}/__init__.py": code,
    }


def inside(folder, contents):
    return {f"{folder}/{name}": text for name, text in contents.items()}


def commit(folder, date="2026-12-01"):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "work"]):
        variables = {"GIT_COMMITTER_DATE": f"{date}T12:00:00Z", "PATH": "/usr/bin:/bin"}
        subprocess.run(["git", *who, *command], cwd=folder, env=variables, check=True)
    return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=folder, text=True).strip()


@dataclass(frozen=True)
class Index:
    folder: Path

    def wheel(self, name, version="1.0", requires=(), code="", **more):
        module = name.replace("-", "_")
        holds = {f"{module}/__init__.py": code, **more.pop("holds", {})}
        publish(self.folder, name, version, requires=requires, holds=holds, **more)

    def gpu_wheel(self, name, version, architectures, needs=CUDA_12, ptx=(), **more):
        self.wheel(name, version, holds={f"{name}/_C.so": gpu_library(architectures, ptx, needs)}, **more)

    def sdist(self, name, version, contents):
        (path := self.folder / name / f"{name}-{version}.tar.gz").parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(path, "w:gz") as archive:
            for file, text in inside(f"{name}-{version}", contents).items():
                member = tarfile.TarInfo(file)
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
        index(path)

    def torch(self, version, major):
        """Publish a torch that brings CUDA's runtime and cuDNN, as the real one does."""
        libraries = {f"nvidia/cu{major}/lib/libcudart.so.{major}": "", "nvidia/cudnn/lib/libcudnn.so.9": str(major)}
        if not (self.folder / f"nvidia-cudnn-cu{major}").exists():
            publish(self.folder, f"nvidia-cudnn-cu{major}", "9.1", holds=libraries)
        publish(self.folder, "torch", version, requires=[f"nvidia-cudnn-cu{major}"])


class Ranges(QuietHandler):
    """Answers range requests, and counts in `sent` the bytes of each file."""

    sent = None

    def do_GET(self):
        path = Path(self.translate_path(self.path))
        if "Range" not in self.headers or not path.is_file():
            self.sent[path.name] += path.stat().st_size if path.is_file() else 0
            return super().do_GET()
        data, (first, last) = path.read_bytes(), self.headers["Range"].removeprefix("bytes=").split("-")
        start = int(first) if first else max(0, len(data) - int(last))
        part = data[start : int(last) + 1 if first and last else None]
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {start}-{start + len(part) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        self.sent[path.name] += len(part)
        return self.wfile.write(part)

    def end_headers(self):
        self.send_header("Accept-Ranges", "bytes")
        super().end_headers()


def project(folder, contents):
    return files(folder / "paper", {"requirements.txt": contents} if isinstance(contents, str) else contents)
