import ctypes
from pathlib import Path

import six  # noqa: F401

LIBRARY = ctypes.CDLL(str(Path(__file__).with_name("libfill.so")))
