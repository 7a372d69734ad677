"""Damaged probes and logs give a result or a message, never a traceback."""

import contextlib
import random
import re

import fuzz
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs import saved_facts
from support import CATALOGUE, plan


def test_damaged_probes_are_planned_or_refused():
    assert 300 < sum(fuzz.probe(random.Random(seed)) for seed in range(1000)) < 1000


def test_no_number_of_a_probe_is_too_long():
    """Python converts at most 4,300 digits."""
    places = {
        re.sub(rb"\d", b"0", data[max(0, found.start() - 8) : found.start()]): (data, *found.span())
        for data in fuzz.PROBES
        for found in re.finditer(rb"\d+", data)
    }
    planned = []
    for data, start, end in places.values():
        with contextlib.suppress(InputError):
            planned.append(plan(saved_facts.read("node", data[:start] + b"9" * 5000 + data[end:], CATALOGUE)))
    assert len(places) / 2 < len(planned) < len(places)


def test_damaged_logs_give_whole_findings():
    assert 250 < sum(fuzz.log(random.Random(seed)) for seed in range(500)) < 500
