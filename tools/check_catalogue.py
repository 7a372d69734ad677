"""Compare the catalogue's torch rows with the wheels that an index publishes, and with installed ones.

It prints each difference, and exits 1 if there is any.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urljoin

from ansible_collections.gpufleet.stack.plugins.module_utils.binaries import fatbin
from ansible_collections.gpufleet.stack.plugins.module_utils.common.files import read
from ansible_collections.gpufleet.stack.plugins.module_utils.common.secret_variables import redact
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch import download
from ansible_collections.gpufleet.stack.plugins.plugin_utils.catalogue import loader
from ansible_collections.gpufleet.stack.plugins.plugin_utils.catalogue.records import Build
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.versions import version_key
from packaging.utils import parse_wheel_filename

Wheels = dict[tuple[str, str], dict[str, tuple[str, str | None]]]  # by release and machine, by Python: URL and glibc
_OLD_TAGS = {"manylinux1": "2.5", "manylinux2010": "2.12", "manylinux2014": "2.17"}
_NOTE = "note: "  # what is told, and does not count as a difference
_OLDEST_TORCH, _OLDEST_PYTHON, _OLDEST_GLIBC = (1, 5), (3, 7), "2.17"


def text_at(url: str) -> str:
    with download.open_url(url, 60) as reply:
        return str(reply.read().decode("utf-8", "replace"))


def published(index: str) -> Wheels:
    page, found = f"{index.rstrip('/')}/torch/", Wheels()
    for link in re.findall(r'href="([^"#]+\.whl)', text_at(page)):
        url = urljoin(page, unescape(link))
        _, version, _, tags = parse_wheel_filename(download.file_name(url))
        for tag in sorted(tags, key=str):
            system = re.fullmatch(r"(\w*linux\w*?)_(x86_64|aarch64)", tag.platform)
            python = f"3.{tag.interpreter[3:]}"
            wanted = version.release >= _OLDEST_TORCH and not version.is_prerelease and not tag.abi.endswith("t")
            if system and wanted and tag.interpreter.startswith("cp3") and version_key(python) >= _OLDEST_PYTHON:
                glibc = _OLD_TAGS.get(system[1]) or ".".join(system[1].split("_")[1:]) or None
                found.setdefault((version.public, system[2]), {})[python] = (url, glibc)
    return found


def against_index(builds: Sequence[Build], wheels: Wheels) -> Iterator[str]:
    """`builds` are those that the catalogue expects on this index."""
    listed = {(build.version, build.machine) for build in builds}
    for version, machine in sorted(wheels.keys() - listed, key=lambda key: version_key(key[0])):
        yield f"torch {version} ({machine}) is published, and the catalogue lacks it"
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda build: list(_differences(build, wheels)), builds)
        for build, differences in zip(builds, found, strict=True):
            yield from (f"{build} ({build.machine}): {difference}" for difference in differences)


def _metadata(wheel: str) -> str | None:
    try:
        return text_at(f"{wheel}.metadata")
    except HTTPError:
        return None


def _differences(build: Build, wheels: Wheels) -> Iterator[str]:
    files = wheels.get((build.version, build.machine))
    if not files:
        yield "it is not published"
        return
    if lacking := [python for python in build.pythons if python not in files]:
        yield f"there is no wheel for Python {', '.join(lacking)}"
    if unused := sorted({*files} - {*build.pythons}, key=version_key):
        yield f"{_NOTE}there is also a wheel for Python {', '.join(unused)}"
    _, glibc = files[max(files, key=version_key)]
    if glibc and max(glibc, _OLDEST_GLIBC, key=version_key) != build.glibc:
        yield f"the wheel is tagged for glibc {glibc}, and the catalogue has {build.glibc}"
    metadata = next(filter(None, (_metadata(url) for url, _ in files.values())), None)
    if metadata is None:
        yield f"{_NOTE}the index serves no metadata, so its dependencies were not compared"
        return
    needs = [
        line
        for line in metadata.splitlines()
        if line.startswith("Requires-Dist") and "extra" not in line.partition(";")[2]
    ]
    for name, pattern, stated in (
        (
            "CUDA",
            r"(?:nvidia-cuda-runtime[\w-]*|cuda-toolkit(?:\[.*\])?)\W*==(\d+\.\d+)",
            build.toolkit and build.toolkit.version,
        ),
        ("cuDNN", r"nvidia-cudnn[\w-]*\W*==([\d.]+)", build.cudnn),
    ):
        own = (line for line in needs if build.machine in line or "platform_machine" not in line)
        for version in {version for line in own for version in re.findall(pattern, line)} - {stated}:
            yield f"the wheel needs {name} {version}, and the catalogue has {stated or 'none'}"


def against_installed(builds: Sequence[Build], folder: Path) -> Iterator[str]:
    """Each torch in an environment, or in any environment of a prefix."""
    patterns = ("lib/python*/site-packages/torch", "generations/*/*/lib/python*/site-packages/torch")
    found = sorted({path.resolve() for pattern in patterns for path in folder.glob(pattern)})
    if not found:
        yield f"{folder} holds no torch; name an environment or a prefix"
    for torch in found:
        said = dict(re.findall(r"(?m)^(__version__|cuda)\b.*= '([\d.]+)", read(torch / "version.py")))
        key = (said.get("__version__"), f"cu{said['cuda'].replace('.', '')}" if "cuda" in said else "cpu")
        machine = "aarch64" if any(torch.glob("_C.*aarch64*")) else "x86_64"
        build = next((b for b in builds if (b.version, b.variant, b.machine) == (*key, machine)), None)
        libraries = (torch.parent / name for name in fatbin.TORCH_BINARIES.split())
        held = sorted({sm for path in libraries if path.exists() for sm in fatbin.architectures(str(path))})
        if build is None:
            yield f"{torch}: the catalogue lacks torch {key[0]}+{key[1]}"
        elif held != sorted(build.architectures):
            yield f"{build} ({machine}): its code is for {held}, and the catalogue has {sorted(build.architectures)}"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER", help="an environment or a prefix")
    parser.add_argument("--index", metavar="URL", help="a mirror of PyPI (default: pip's default)")
    parser.add_argument("--variant", help="compare this variant's folder of PyTorch's index, or of --index, instead")
    options, facts = parser.parse_args(argv), loader.load()
    if options.variant:
        index = f"{(options.index or facts.pytorch_index).rstrip('/')}/{options.variant}"
        expected = [build for build in facts.builds if build.variant == options.variant]
    else:
        from pip._internal.models.index import PyPI

        index, expected = options.index or PyPI.simple_url, [b for b in facts.builds if "pypi" in b.sources]
    try:
        differences = list(against_index(expected, published(index)))
    except OSError as error:
        parser.exit(2, redact(f"cannot read {index}: {error}; name a mirror with --index\n"))
    differences += [line for folder in options.folders for line in against_installed(facts.builds, folder)]
    count = sum(_NOTE not in line for line in differences)
    print("\n".join([*differences, f"{len(expected)} builds compared, {count} differences"]))
    return int(bool(count))


if __name__ == "__main__":
    sys.exit(main())
