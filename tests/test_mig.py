import json

import pytest
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.host import from_facts
from support import ROOT, plan

FACTS = json.loads((ROOT / "tests/released/format-1/facts.json").read_text())["ansible_facts"]["gpu_facts"]


def planned(*cards):
    """The plan for A100s, each given as the sizes of its MIG slices, or as None if it is whole."""
    a100 = {**FACTS["gpus"][0], "name": "NVIDIA A100-SXM4-80GB", "compute_capability": "8.0", "memory_mib": 81920}
    gpus = [
        {**a100, "mig_enabled": sizes is not None, "mig_devices": [{"memory_mib": size} for size in sizes or ()]}
        for sizes in cards
    ]
    return plan(from_facts("node", {**FACTS, "gpus": gpus}), "transformers")


def job(whole_plan):
    return whole_plan["stacks"]["transformers"]["job"]


@pytest.mark.parametrize("cards", [[[9728] * 7], [[40192, 9728], [40192]], [None, [9728]]])
def test_a_job_is_sized_for_one_of_the_smallest_slices(cards):
    sliced, whole = planned(*cards), planned(None, None)
    assert (job(sliced)["gpus"], job(whole)["gpus"]) == (1, 2)
    assert job(sliced)["batch_per_gpu"] < job(whole)["batch_per_gpu"]
    assert {gpu["memory_mib"] for gpu in sliced["gpus"]} == {81920}
    assert sum("MIG divides" in warning for warning in sliced["warnings"]) == 1
    assert not any("MIG" in warning for warning in whole["warnings"])


def test_mig_mode_with_no_slice_is_named():
    assert any("nvidia-smi mig -cgi" in warning for warning in planned([])["warnings"])
