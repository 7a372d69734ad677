"""A program for the interpreter under examination, which may be Python 3.7. It reports in stages: torch may crash.

With no arguments it describes the interpreter. With `load LIBRARY...` it imports torch and tries each library.
"""

from __future__ import annotations

import ctypes
import importlib.util
import json
import os
import sys

MARK = "gpufleet-probe "
_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH", "CC", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS")


def _say(**facts: object) -> None:
    print(f"\n{MARK}{json.dumps(facts)}", flush=True)


def _describe() -> None:
    spec = importlib.util.find_spec("torch")
    _say(
        python="{}.{}".format(*sys.version_info),
        executable=sys.executable,
        folders=[folder for folder in sys.path if os.path.isdir(folder)],
        torch_folder=os.path.dirname(spec.origin) if spec and spec.origin else None,
        variables={name: os.environ[name] for name in _VARIABLES if name in os.environ},
    )


def _load(libraries: list[str]) -> None:
    import torch

    with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
        loaded = sorted({line.split(None, 5)[-1].strip() for line in maps if ".so" in line})
    flags = getattr(torch._C, "_cuda_getArchFlags", lambda: None)()
    abi = getattr(torch._C, "_GLIBCXX_USE_CXX11_ABI", None)
    _say(imported=True, loaded=loaded, architectures=flags.split() if flags else None, cxx11_abi=abi)
    for library in libraries:
        # In a child, since a library's constructors may abort, or clash with another's.
        if os.fork() == 0:
            try:
                ctypes.CDLL(library, os.RTLD_NOW)
            except OSError as error:
                _say(**{f"error {library}": str(error)})
            finally:
                os._exit(0)
        os.wait()
    if os.path.exists("/dev/nvidiactl") or os.path.exists("/dev/dxg"):
        _say(cuda_works=torch.cuda.is_available())  # it warns of the reason, and puts nothing on a GPU


if __name__ == "__main__":
    sys.path[:] = filter(None, sys.path)
    if sys.argv[1:]:
        _load(sys.argv[2:])
    else:
        _describe()
