from importlib.util import find_spec
from types import SimpleNamespace

multi_tensor_applier = SimpleNamespace(available=find_spec("amp_C") is not None)
