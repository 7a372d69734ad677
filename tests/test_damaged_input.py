"""Damaged probes and logs give a result or a message, never a traceback."""

import random

import fuzz


def test_damaged_probes_are_planned_or_refused():
    assert 300 < sum(fuzz.probe(random.Random(seed)) for seed in range(1000)) < 1000


def test_damaged_logs_give_whole_findings():
    assert 250 < sum(fuzz.log(random.Random(seed)) for seed in range(500)) < 500
