"""--stack and --pin over an inventory. test_typed_input.py runs them through the command."""

import pytest
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.overrides import Asked, combine
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import parse_stacks
from support import CATALOGUE


@pytest.mark.parametrize(
    ("shared", "given", "meant"),
    [
        ({"Torch": "2.4.1", "python": "3.11"}, {"torch": "2.5.1"}, {"torch": "2.5.1", "python": "3.11"}),
        ({"cuda": "12.4"}, {"variant": "cu118"}, {"variant": "cu118"}),
        ({"variant": "cu124"}, {"torch": "2.6.0+cu118"}, {"torch": "2.6.0", "variant": "cu118"}),
        ({"torch": "2.6.0+cu124"}, {"cuda": "11.8"}, {"torch": "2.6.0", "variant": "cu118"}),
    ],
)
def test_a_pin_replaces_the_one_that_says_the_same_thing(shared, given, meant):
    asked = combine(Asked(["pytorch"], shared), [], given, CATALOGUE)
    assert parse_stacks(asked.stacks, CATALOGUE, asked.pins)[0].pins == meant
    assert asked.warnings == []


@pytest.mark.parametrize("entry", ["pytorch==2.4.1", {"name": "pytorch", "pins": {"torch": "2.4.1"}}])
def test_a_pin_that_an_entry_outranks_is_named(entry):
    (warning,) = combine(Asked([entry], {}), [], {"torch": "2.5.1"}, CATALOGUE).warnings
    assert warning.startswith("--pin torch=2.5.1 does not apply to pytorch, whose own pin torch=2.4.1 wins")


@pytest.mark.parametrize(
    ("inventory", "given", "lost"),
    [
        (["verl==0.5.0"], "verl", "version"),
        ([{"name": "verl", "pins": {"python": "3.10"}, "requirements": "r.txt"}], "verl", "pins, requirements"),
        ([{"name": "verl", "env": "mine", "packages": []}], "verl", "env"),
        (["verl==0.5.0"], "verl==0.6.1", None),
        ([{"name": "verl", "extras": ["vllm"]}], {"name": "verl", "extras": "vllm"}, None),
        (["verl", {"name": "pytorch", "packages": ["six"]}, "no such stack"], "verl", None),
        (None, "verl", None),
    ],
)
def test_stack_warns_only_of_what_its_own_entry_loses(inventory, given, lost):
    warnings = combine(Asked(inventory, {}), [given], {}, CATALOGUE).warnings
    assert [text.partition(" gives in ")[2].partition(";")[0] for text in warnings] == ([lost] if lost else [])
