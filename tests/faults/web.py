"""A mirror with real packages from conda-forge and PyPI, and a stand-in for torch, that answers badly on request."""

import asyncio
import io
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import rattler
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch import download
from stand_ins import index, publish
from support import QuietHandler, files

PYTHON = "3.11"
CACHE = Path("~/.cache/gpufleet-tests/downloads").expanduser()
# By version of torch, the packages that go with it.
PLANS = {"2.5.0": ["six==1.16.0"], "2.5.1": ["six==1.17.0", "idna"], "2.6.0": ["pyyaml", "tqdm"]}


def fill(folder):
    _channel(folder / "conda")
    wheels = folder / "wheels"
    for packages in (["packaging", "pip", "setuptools", "wheel", "numpy"], *PLANS.values()):
        options = ["--quiet", "--only-binary=:all:", f"--python-version={PYTHON}", f"--dest={wheels}"]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, *packages], check=True)
    for wheel in wheels.iterdir():
        name = wheel.name.partition("-")[0].lower()
        (folder / "simple" / name).mkdir(parents=True, exist_ok=True)
        index(wheel.rename(folder / "simple" / name / wheel.name))
    for version in PLANS:
        publish(folder / "simple", "torch", version)
    return folder


def _channel(folder):
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in {"__glibc": "2.28", "__unix": "0", "__linux": "3.10"}.items()
    ]
    listings = {subdir: {"packages": {}, "packages.conda": {}} for subdir in ("linux-64", "noarch")}
    formats = rattler.PackageFormatSelection
    for specs, kind in (([f"python={PYTHON}", "uv"], formats.PREFER_CONDA), (["micromamba>=2"], formats.ONLY_TAR_BZ2)):
        options = {"platforms": list(map(rattler.Subdir, listings)), "package_format_selection": kind}
        for record in asyncio.run(rattler.solve(["conda-forge"], specs, virtual_packages=system, **options)):
            section = "packages.conda" if record.file_name.endswith(".conda") else "packages"
            row = listings[record.subdir][section][record.file_name] = json.loads(record.to_json())
            row["depends"] = [each for each in row["depends"] if each != "pip"]  # most of a build's time; PyPI has it
            data = download.fetch(record.url, record.sha256.hex(), CACHE).read_bytes()
            files(folder, {f"{record.subdir}/{record.file_name}": data})
    files(folder, {f"{subdir}/repodata.json": json.dumps(listing) for subdir, listing in listings.items()})


class Unreliable(QuietHandler):
    """Each host has its own path, /HOST/..., so that each can be given its own trouble."""

    trouble = {}  # noqa: RUF012  # by host: the fault, whether it is for packages or listings, and how many answers
    spoilt = Counter()  # noqa: RUF012

    def send_head(self):
        _, host, self.path = self.path.split("/", 2)
        path = Path(self.translate_path(self.path))
        path = path / "index.html" if path.is_dir() else path
        fault, of_packages, count = self.trouble.get(host, (None, None, 0))
        hit = self.command == "GET" and path.is_file() and of_packages == (path.suffix not in (".html", ".json"))
        self.path = f"/{self.path}"
        if not hit or self.spoilt[host] >= count:
            return super().send_head()
        self.spoilt[host] += 1
        data = b"" if fault in ("429", "503") else path.read_bytes()
        self.send_response(200 if data else int(fault))
        self.send_header("Content-Type", self.guess_type(path))
        self.send_header("Content-Length", len(data))
        self.send_header("Retry-After", "1")
        self.end_headers()
        half = len(data) // 2
        return io.BytesIO(data[:half] if fault == "truncated" else data[:half] + data[: half - 1 : -1])

    def copyfile(self, source, output):
        try:
            super().copyfile(source, output)
        except ConnectionError:  # its reader was killed
            self.close_connection = True
