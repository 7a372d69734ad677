"""What each Python of a build runs as it starts, as its `sitecustomize`. It runs on Python 3.7 or later."""

from __future__ import annotations

import json
import multiprocessing
import os
import sys
import time
import urllib.error
import urllib.request
from email.message import Message
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit


def refuse_wheels() -> None:
    """Answer a request for a wheel with 404. That is the answer after which a setup.py compiles."""
    real_open = urllib.request.OpenerDirector.open

    def open_url(self: urllib.request.OpenerDirector, request: Any, *more: Any, **options: Any) -> Any:
        url = getattr(request, "full_url", request)
        if urlsplit(url).path.endswith(".whl"):
            raise urllib.error.HTTPError(url, 404, "gpufleet lets no build download a wheel", Message(), None)
        return real_open(self, request, *more, **options)

    urllib.request.OpenerDirector.open = open_url  # type: ignore[assignment, method-assign]


def count_sources(total: Path) -> None:
    """Write down how many files setuptools is about to compile."""
    from setuptools.command.build_ext import build_ext

    real_run = build_ext.run

    def run(self: Any) -> None:
        total.write_text(str(sum(len(extension.sources) for extension in self.extensions or ())))
        real_run(self)

    build_ext.run = run


def build_modules_in_parallel(jobs: int) -> None:
    """Have setuptools build several modules at once. Most have two files, so one at a time leaves the CPUs idle.

    Its own --parallel uses threads, and torch's build shares one compiler and one build.ninja between them.
    """
    from setuptools.command.build_ext import build_ext

    def build_module(self: Any, extension: Any) -> None:
        self.build_temp = os.path.join(self.build_temp, extension.name)
        self.build_extension(extension)

    def build_extensions(self: Any) -> None:
        self.check_extensions_list(self.extensions)
        os.environ["GPUFLEET_COMPILERS"] = str(jobs)  # each module's ninja would start that many
        started: list[multiprocessing.process.BaseProcess] = []
        for extension in self.extensions:
            while sum(process.is_alive() for process in started) >= jobs:
                time.sleep(0.2)
            if any(process.exitcode for process in started):
                break
            started.append(multiprocessing.get_context("fork").Process(target=build_module, args=(self, extension)))
            started[-1].start()
        for process in started:
            process.join()
        if any(process.exitcode for process in started):
            sys.exit(1)

    build_ext.build_extensions = build_extensions


def show_planned_gpu(architecture: str) -> None:
    """Have torch describe a planned GPU, since many a setup.py leaves its kernels out where it sees none."""
    import torch

    major, minor = divmod(int(architecture), 10)
    card = SimpleNamespace(name="planned GPU", major=major, minor=minor)
    torch.cuda.is_available = lambda: True
    torch.cuda.device_count = lambda: 1
    torch.cuda.current_device = lambda: 0
    torch.cuda.is_bf16_supported = lambda *_, **__: major >= 8
    torch.cuda.get_device_name = lambda *_, **__: card.name
    torch.cuda.get_device_capability = lambda *_, **__: (major, minor)
    torch.cuda.get_device_properties = lambda *_, **__: card


def install() -> None:
    folder = Path(os.environ["GPUFLEET_BUILD"])
    job = json.loads((folder / "job.json").read_text())
    for module in os.environ.get("GPUFLEET_HIDDEN_MODULES", "").split():
        sys.modules[module] = None  # type: ignore[assignment]  # importing it now fails, as if it were not installed
    refuse_wheels()
    count_sources(folder / "total")
    if job["parallel"]:
        build_modules_in_parallel(int(os.environ["MAX_JOBS"]))
    if job["show_gpu"]:
        show_planned_gpu(job["architectures"][0])
