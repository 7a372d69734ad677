import json
import subprocess
import sys

import pytest
from support import REPLAY, ROOT, files

from gpufleet.runner import playbook


def statuses(output):
    return {host["name"]: host["status"] for host in json.loads(output)["hosts"]}


def test_a_described_host(run):
    code, output, _ = run(
        *["plan", "--gpu", "p40", "--driver", "535.183.01", "--os", "ubuntu22.04", "--stack", "verl", "--json"]
    )
    (host,) = json.loads(output)["hosts"]
    assert (code, host["status"], host["driver"]) == (0, "ok", "535.183.01")
    assert host["gpus"] == [{"name": "Tesla P40", "compute_capability": "6.1", "memory_mib": None}]
    assert host["stacks"]["verl"]["reasons"]["dtype"] == "bfloat16 needs compute capability 8.0; this GPU has 6.1"


def test_a_saved_probe_with_another_driver(run):
    code, output, _ = run("plan", "--facts", REPLAY / "p40/q-x.xml", "--driver", "590.48.01")
    assert code == 3
    assert "2 x Tesla P40 (6.1)" in output
    assert "Way out: install driver branch 580" in output


def test_a_described_host_needs_neither_ansible_nor_the_resolvers():
    script = "import sys, gpufleet.cli as c; c.main(['plan', '--gpu=T4']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "yaml" in loaded
    assert not {"ansible", "ansible_runner", "rattler", "urllib.request"} & set(loaded)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("plan --gpu P40 --stack fairsek", "did you mean 'fairseq'"),
        ("apply --stack fairsek", "did you mean 'fairseq'"),
        ("plan --gpu P40 --pin toch=2.6.0", "did you mean 'torch'"),
        ("plan --gpu P40 --pin torch", "KEY=VALUE"),
        ("plan --gpu Telsa-P40", "did you mean 'Tesla P40'"),
        ("plan --gpu RTX-4091", "did you mean 'GeForce RTX 4090'"),
        ("plan --gpu RTX-6000", "'Quadro RTX 6000' (7.5) or"),
        ("plan --gpu P40 --os ubunto22.04", "did you mean 'ubuntu22.04'"),
        ("plan --gpu P40 --driver latest", "not a driver version"),
        ("plan --gpu P40 -i hosts", "use one kind"),
        ("plan --driver 535", "add --gpu"),
        ("plan --facts missing.xml", "cannot read missing.xml"),
        ("apply -i missing.yml", "does not exist"),
        ("apply --limit=", "every host"),
        ("aply", "did you mean 'apply'"),
        ("", "name a command"),
    ],
)
def test_wrong_usage_is_one_line_and_exit_2(run, arguments, message):
    code, output, error = run(*arguments.split())
    assert (code, output, error.count("\n")) == (2, "", 1)
    assert message in error


@pytest.mark.parametrize(
    ("other", "status", "code"), [("away", "unreachable", 1), ("refused", "refused", 3), ("typo", "invalid", 2)]
)
def test_one_hosts_trouble_stops_no_other_and_shows_in_the_exit_code(run, lab, other, status, code):
    result, output, progress = run("apply", "--check", "--json", "-i", lab, "-l", f"good,{other}")
    assert (result, statuses(output)) == (code, {"good": "ok", other: status})
    assert "good: Build verl" in progress
    assert [path.name for path in lab.parent.iterdir()] == ["lab.yml"]


def test_a_class_that_fails_whole_does_not_stop_the_next(run, lab):
    files(lab.parent, {"host_vars/good.yml": "gpufleet_prefix: relative"})
    code, output, _ = run("apply", "--check", "--json", "-i", lab, "-l", "good,plain")
    good, plain = json.loads(output)["hosts"]
    assert (code, good["status"], plain["environments"]["pytorch"]["changed"]) == (1, "failed", True)
    assert "is relative" in good["error"]


def test_options_reach_the_hosts_and_the_table_shows_them(run, lab):
    code, output, _ = run(
        "plan", "-i", lab, "-l", "good", "--stack=pytorch", "--pin=torch=2.4.1", "-e", "gpufleet_driver=550"
    )
    assert code == 0
    assert "driver 550" in output
    assert "torch 2.4.1+cu121, float32" in output


def test_a_limit_that_matches_nothing(run, lab):
    code, _, error = run("plan", "-i", lab, "-l", "p40_nodes")
    assert code == 2
    assert "check the inventory" in error


def test_verify_with_nothing_installed(run, lab):
    code, output, _ = run("verify", "-i", lab, "-l", "good,plain")
    assert code == 1
    assert "good: verl: installed: it is not installed; run `gpufleet apply`" in output
    assert "plain: there is no environment" in output


def test_users_text_is_no_template(run, lab):
    code, output, _ = run("verify", "-i", lab, "-l", "good", "--python", "/no/{{ 6 * 7 }} [bold]python")
    assert code == 1
    assert "/no/{{ 6 * 7 }} [bold]python: No such file" in output


def test_saved_facts_give_the_plan_of_the_live_host(run, lab):
    probe = [
        sys.executable,
        "-m",
        "ansible",
        "adhoc",
        "good",
        "-i",
        lab,
        "-m",
        "gpufleet.stack.gpu_facts",
        "--tree",
        "facts",
    ]
    subprocess.run(probe, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    saved = json.loads(run("plan", "--facts", "facts/good", "--stack=verl", "--source=pypi", "--json")[1])["hosts"][0]
    live = json.loads(run("plan", "-i", lab, "-l", "good", "--json")[1])["hosts"][0]
    del live["stacks"]["verl"]["lock"]
    assert saved.items() <= live.items()


def test_verify_of_a_misspelt_stack_is_wrong_usage(run, lab):
    code, output, _ = run("verify", "-i", lab, "-l", "good", "--stack=vrel")
    assert (code, "did you mean 'verl'" in output) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"), [("verl", "name a command after --"), ("verl -- true", "no environment 'verl'")]
)
def test_run_needs_a_command_and_an_environment(run, tmp_path, arguments, message):
    code, _, error = run("run", "--prefix", tmp_path, *arguments.split())
    assert (code, message in error) == (2, True)


def test_the_support_matrix_in_the_docs_is_current(run):
    code, output, _ = run("matrix", "--no-resolve", "--source=pypi")
    assert (code, "| verl 0.5.0 |" in output) == (0, True)
    assert output in (ROOT / "docs/reference/support.md").read_text()


@pytest.mark.parametrize(
    ("own", "given"),
    [("", "-o ControlMaster=auto -o ControlPersist=10m -o ServerAliveInterval=30"), ("ssh_args = -4", None)],
)
def test_connections_are_reused_unless_the_user_has_settings(tmp_path, monkeypatch, own, given):
    (tmp_path / "a.cfg").write_text(f"[ssh_connection]\n{own}\n")
    monkeypatch.setenv("ANSIBLE_CONFIG", str(tmp_path / "a.cfg"))
    variables = playbook._environment(playbook._configuration())
    assert (variables.get("ANSIBLE_SSH_ARGS"), variables["ANSIBLE_PIPELINING"]) == (given, "True")
