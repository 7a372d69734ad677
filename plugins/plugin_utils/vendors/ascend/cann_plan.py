"""Plan how a host gets CANN."""

from collections.abc import Sequence

from ....module_utils.common.schema import Facts, LockRequest, ToolkitPlan, UserFile
from ....module_utils.vendors.ascend.vendor import RUNTIME
from ....module_utils.vendors.registry import toolkit_in
from ...common.errors import InputError
from .installers import read_installers
from .vendor import pairings


def plan_cann(facts: Facts, files: Sequence[UserFile], wanted: str | None) -> ToolkitPlan:
    """Return a plan for `toolkit_install`: the user's installers, or else the CANN that the host has."""
    found = toolkit_in(facts, RUNTIME)
    if files:
        version, ordered = read_installers(files, facts["machine"])
        source: ToolkitPlan = {"source": "installers", "home": None, "file": ordered}
    elif found:
        version, source = found["version"], {"source": "existing", "home": found["path"], "file": None}
    else:
        raise InputError(
            f"this host has no CANN; download the toolkit and kernels{f' {wanted}' if wanted else ''} from Huawei, "
            "and name them in ascend_cann_installers"
        )
    release = next((row.cann for row in pairings() if row.serves(version)), version)
    if wanted and release != wanted:
        raise InputError(f"the plan needs CANN {wanted}, but {version} is at hand; drop the cann pin, or name {wanted}")
    # The installers call python3, pip3, gcc and make.
    conda = ["python=3.11", "pip", "gxx<13", "make"]
    request: LockRequest = {"machine": facts["machine"], "glibc": "2.17", "conda": conda, "redist": None}
    return {"name": f"cann-{release}", "version": version, **source, "lock_request": request if files else None}
