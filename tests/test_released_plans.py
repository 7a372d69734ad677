"""Each request still gets the plan that release 0.4.0 gave it, so no host is locked or built again."""

from fnmatch import fnmatchcase

import pytest
import yaml
from released import plans
from support import ROOT

HOSTS, ANSWERS = plans.recorded("0.4.0")
CORRECTIONS = yaml.safe_load((ROOT / "tests/released/corrected.yml").read_text())["corrections"]


def meaning(path, value):
    """Leave out wording, which a release may improve. Held plans use one reason as data, so that one counts."""
    if path == "conflicts":
        return sorted({conflict["kind"] for conflict in value})
    if path.startswith("stack.reasons."):
        return value == "set by you"
    if path in ("warnings", "stack.warnings"):
        return type(value)
    return value


def differences(request, host):
    """Return the released values that are gone or changed. Additions count only where they change a digest."""
    today = plans.answer(yaml.safe_load(request), HOSTS[host])
    return {
        path: (value, today.get(path, "missing"))
        for path, value in ANSWERS[request][host].items()
        if path not in today or meaning(path, value) != meaning(path, today[path])
    }


def explains(correction, request, host, path):
    return (
        fnmatchcase(request, correction["requests"])
        and host in correction["hosts"]
        and any(fnmatchcase(path, pattern) for pattern in correction["paths"])
    )


@pytest.mark.parametrize("asked", ANSWERS)
def test_a_request_gets_the_released_plan_on_each_kind_of_host(asked):
    unexplained = {
        f"{host}: {path}": values
        for host in HOSTS
        for path, values in differences(asked, host).items()
        if not any(explains(correction, asked, host, path) for correction in CORRECTIONS)
    }
    assert unexplained == {}, "if the released plan was wrong, say why in tests/released/corrected.yml"


def test_each_correction_has_a_reason_and_explains_a_difference_on_each_of_its_hosts():
    for correction in CORRECTIONS:
        assert correction["reason"]
        requests = [request for request in ANSWERS if fnmatchcase(request, correction["requests"])]
        for host in correction["hosts"]:
            paths = ((request, path) for request in requests for path in differences(request, host))
            assert any(explains(correction, request, host, path) for request, path in paths), (host, correction)
