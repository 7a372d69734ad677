"""Builders that the tests share."""

import functools
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from ansible_collections.gpufleet.stack.plugins.plugin_utils.catalogue import loader
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.host import Host, declare
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import parse_stacks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver.solver import solve

ROOT = Path(__file__).resolve().parents[1]
REPLAY = ROOT / "tests/replay"
CATALOGUE = loader.load()


def host(*gpus, driver=None, os="ubuntu22.04", machine=None):
    return declare(Host("node"), CATALOGUE, gpus, driver, os, machine)


def plan(described, stack="pytorch", sources=("pypi", "pytorch"), **pins):
    return solve(described, parse_stacks([stack], CATALOGUE, pins), sources, CATALOGUE)


def files(root, contents):
    for name, content in contents.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serve(folder, handler=QuietHandler, tls=None, address="127.0.0.1"):
    """The URL of a local web server for the folder."""
    with ThreadingHTTPServer((address, 0), functools.partial(handler, directory=str(folder))) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http{'s' * bool(tls)}://{address}:{server.server_port}"
        finally:
            server.shutdown()


def program(root, path, body):
    (files(root, {path: f"#!/bin/sh\n{body}\n"}) / path).chmod(0o755)


def facts(state="absent", installed=None, **others):
    """As much of gpu_facts as the driver's plan reads."""
    driver = {
        "state": state,
        "version": "550.54.14" if state == "ok" else None,
        "message": "words",
        "installed": installed,
    }
    return {"driver": driver, "gpus": [{}], "wsl": False, "nvswitches": 0, **others}
