"""What each Python of a build runs as it starts, as its `sitecustomize`. It runs on Python 3.7 or later."""

from __future__ import annotations

import json
import os
import sys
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
    if job["show_gpu"]:
        show_planned_gpu(job["architectures"][0])
