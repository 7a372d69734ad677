import itertools
import json
from dataclasses import replace

import pytest
import yaml
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import parse_stacks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.store import LockStore
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver import common_pins
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver.solver import solve
from support import CATALOGUE, files, host, plan

SOURCES = ("pypi", "pytorch")
FLEET = {
    "old1": ("Tesla P40", "535.183.01"),
    "old2": ("Tesla P40", "535.183.01"),
    "v100.lab.example": ("Tesla V100-PCIE-32GB", "470.256.02"),
    "new": ("NVIDIA H100 PCIe", "570.86.15"),
}


def saved(gpu, driver):
    return f"name, driver_version\n{gpu}, {driver}\n"


@pytest.fixture
def facts(tmp_path):
    return files(tmp_path / "facts", {".hidden": "", **{name: saved(*machine) for name, machine in FLEET.items()}})


def answer(run, *arguments):
    code, output, _ = run("plan", "--json", "--facts", *arguments)
    document = json.loads(output)
    return code, {each["name"]: each for each in document.pop("hosts")}, document


def test_which_hosts_can_run_each_stack(run, facts):
    code, _, rest = answer(run, facts, "--stack=colossalai,pytorch")
    assert (code, rest["can_run"]) == (3, {"colossalai": ["new", "v100.lab.example"], "pytorch": sorted(FLEET)})
    output = run("plan", "--facts", facts, "--stack=colossalai")[1]
    assert "2 of 4 hosts can run colossalai: new, v100.lab.example\n  not old1, old2\n" in output
    assert output.count("old1, old2: Tesla P40") == 1


def test_the_json_of_many_hosts_is_what_the_json_module_writes(run, facts):
    files(facts, {'null "a" \\ 显卡': saved(*FLEET["new"])})
    output = run("plan", "--facts", facts, "--driver=580", "--json")[1]
    assert output == json.dumps(json.loads(output), indent=2) + "\n"
    assert [each["name"] for each in json.loads(output)["hosts"]] == sorted([*FLEET, 'null "a" \\ 显卡'])


def test_a_host_that_was_away_when_the_facts_were_saved_is_no_cpu_host(run, facts):
    files(facts, {"away": json.dumps({"changed": False, "msg": "Connection\r\nrefused", "unreachable": True})})
    code, hosts, rest = answer(run, facts)
    assert (code, hosts["away"]["conflicts"][0]["kind"], rest["can_run"]) == (
        3,
        "probe_failed",
        {"pytorch": sorted(FLEET)},
    )
    assert "Connection refused" in hosts["away"]["conflicts"][0]["message"]


@pytest.mark.parametrize(
    ("arguments", "verdicts"),
    [
        ("--driver 590", ["keeps_working", "breaks", "breaks", "breaks"]),
        ("--driver 580", ["keeps_working"] * 4),
        ("--driver 470.256.02", ["breaks", "new_pins", "new_pins", "keeps_working"]),
        ("--driver 570 --pin variant=cu126", ["keeps_working"] * 3 + ["starts_working"]),
        ("--driver 535 --pin variant=cu130", ["still_refused"] * 4),
    ],
)
def test_what_another_driver_does(run, facts, arguments, verdicts):
    found = [each["what_if"]["pytorch"] for each in answer(run, facts, *arguments.split())[1].values()]
    assert [each["verdict"] for each in found] == verdicts
    assert all(bool(each["detail"]) == (each["verdict"] not in ("keeps_working", "starts_working")) for each in found)


def test_what_breaks_is_said_first_and_once(run, facts):
    lines = run("plan", "--facts", facts, "--driver=590")[1].partition("With this change:\n")[2].splitlines()
    assert lines[0].startswith("  pytorch breaks on old1, old2: ")
    assert lines[-1] == "  pytorch keeps working on new"


def test_the_pins_that_a_host_has_are_those_that_are_judged(run, facts, tmp_path):
    locked = plan(host("P40", driver="535"), torch="2.6.0", variant="cu118")["stacks"]["pytorch"]["pins"]
    LockStore(tmp_path / "locks", "old1").amend("stacks", {"pytorch": {"key": "key", "pins": locked}})
    hosts = answer(run, facts, "--driver=470.256.02", "--locks=locks")[1]
    assert [hosts[name]["what_if"]["pytorch"]["verdict"] for name in ("old1", "old2")] == ["keeps_working", "new_pins"]


def test_the_common_pins_can_be_pasted_into_an_inventory(run, facts):
    code, output, _ = run("plan", "--facts", facts, "--common")
    assert ("common to the group" in output, "pinned by you" in output) == (True, False)
    requests = parse_stacks(yaml.safe_load(output[output.index("gpufleet_stacks:") :])["gpufleet_stacks"], CATALOGUE)
    for gpu, driver in FLEET.values():
        stack = solve(host(gpu, driver=driver), requests, SOURCES, CATALOGUE)["stacks"]["pytorch"]
        assert (stack["pins"]["torch"], stack["pins"]["variant"]) == ("2.7.1", "cu118")
        assert (code, stack["settings"]["dtype"]) == (0, "float32")


def test_with_no_common_pins_the_hosts_that_disagree_are_named(run, facts):
    files(facts, {"blackwell": saved("NVIDIA GeForce RTX 5090", "580.65.06")})
    code, hosts, rest = answer(run, facts, "--common")
    assert (code, {each["status"] for each in hosts.values()}, rest["common"]["pytorch"]["entry"]) == (3, {"ok"}, None)
    named = [name for name in hosts if f"{name} can have" in rest["common"]["pytorch"]["reason"]]
    assert named == ["blackwell", "v100.lab.example"]


KINDS = [
    host("P40", driver="535"),
    host("V100", driver="470.256.02"),
    host("T4", driver="550", os="centos7"),
    host("A100", driver="535"),
    host("H100"),
    host("GH200", driver="580", machine="aarch64"),
    host("RTX 5090", driver="580"),
    host("Ascend 910B", machine="aarch64"),
    host("none"),
]


@pytest.mark.parametrize(
    "stack", [*CATALOGUE.stacks, {"name": "verl", "optional_extras": ["vllm", "flash-attn"]}, "verl==0.6.1"], ids=str
)
def test_common_pins_give_any_two_hosts_the_same_software(stack):
    (request,), agreed = parse_stacks([stack], CATALOGUE), 0
    for pair in itertools.combinations(KINDS, 2):
        pair = [replace(each, name=name) for each, name in zip(pair, "ab", strict=True)]
        pinned, reason = common_pins.find(pair, request, SOURCES, CATALOGUE)
        assert bool(pinned) != bool(reason)
        if pinned:
            pasted = parse_stacks([common_pins.entry(pinned)], CATALOGUE)
            first, second = (solve(each, pasted, SOURCES, CATALOGUE)["stacks"][request.label] for each in pair)
            assert (first["settings"], first["extras"]) == (second["settings"], second["extras"]), pair
            assert all(first["pins"].get(key) == second["pins"].get(key) for key in ("python", "torch", "variant"))
            agreed += 1
    assert agreed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--common", "--tree facts"),
        ("--facts empty", "holds no file"),
        ("--facts facts --locks no", "gpufleet_lock_dir"),
    ],
)
def test_wrong_usage(run, facts, arguments, message):
    (facts.parent / "empty").mkdir()
    code, _, error = run("plan", *arguments.split())
    assert code == 2
    assert message in error
