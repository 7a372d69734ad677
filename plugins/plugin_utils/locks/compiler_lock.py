"""Plan the gcc that an environment falls back on for torch.compile and Triton."""

from ...module_utils.common.schema import LockRequest, StackPlan, ToolkitPlan
from ...module_utils.prefix.compiler import OLDEST_GCC
from ...module_utils.vendors.registry import runtime_of
from ..common.errors import LockError
from ..common.versions import version_key

MODES = ("auto", "always", "never")


def can_compile(stack: StackPlan) -> bool:
    """Tell whether gpufleet provides for torch.compile in this environment."""
    pins = stack["pins"]
    return not stack["install"].get("docker") and not runtime_of(pins) and version_key(pins.get("torch", "0")) >= (2,)


def plan_gcc(stack: StackPlan) -> tuple[ToolkitPlan, LockRequest]:
    """Return the toolkit and its lock request: the plan's gcc, which the nvcc of the stack's CUDA accepts too."""
    version = max(int(stack["pins"]["gcc"]), OLDEST_GCC)
    system = stack["install"]["lock_request"]
    return (
        {"name": f"gcc-{version}", "version": str(version), "source": "conda-forge"},
        {"machine": system["machine"], "glibc": system["glibc"], "conda": [f"gxx={version}"], "redist": None},
    )


def warning(host: str, error: LockError) -> str:
    """Word the failure to lock gcc. An older bundle or a partial mirror lacks it, and all else still works."""
    return (
        f"{host}: torch.compile and Triton need gcc {OLDEST_GCC} or later, and gpufleet cannot bring one: {error}. "
        "When that is mended, run with gpufleet_compiler=always"
    )
