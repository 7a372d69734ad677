"""A token among a stack's variables, or the installers', is shown nowhere."""

import json
import os

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common.secret_variables import is_secret, redact
from ansible_collections.gpufleet.stack.plugins.plugin_utils.envs import exporting
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.locker import Locker
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.store import LockStore
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver import plan_text
from stand_ins import Fleet, web
from support import ROOT, files, host, plan, serve

VARIABLES = {"HF_TOKEN": "s3cret-token", "LAB_THING": "s3cret-thing"}
STACK = {"name": "pytorch", "environment": VARIABLES}


@pytest.mark.parametrize(
    "name", ["HF_TOKEN", "WANDB_API_KEY", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "db_pass", "GITHUB_PAT", "TOKEN2"]
)
def test_a_secret_is_known_by_its_name(name):
    assert is_secret(name, "abc")


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("MLFLOW_TRACKING_URI", "https://me:word@example.org/", True),
        ("HUB", "hf_abcdefghijklmnop", True),
        ("MLFLOW_TRACKING_URI", "https://example.org/@me", False),
        ("TOKENIZERS_PARALLELISM", "maybe", False),
        ("MAX_TOKENS", "4096", False),
        ("HF_TOKEN_PATH", "/home/me/token", False),
        ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", False),
        ("PYTHONPATH", "/code", False),
    ],
)
def test_a_secret_is_told_from_a_setting(name, value, expected):
    assert is_secret(name, value) == expected


def test_a_plans_text_names_the_users_variables_without_their_values():
    text = "\n".join(plan_text.lines(plan(host("T4"), STACK)))
    assert "s3cret" not in text
    assert "HF_TOKEN=****  set by you" in text
    assert "TORCH_CUDA_ARCH_LIST=7.5" in text


@pytest.mark.parametrize("kind", exporting.FORMATS)
def test_an_export_leaves_a_secret_out_and_says_so(tmp_path, monkeypatch, kind):
    stack = plan(host("T4"), STACK)["stacks"]["pytorch"]
    lock = json.loads(next(ROOT.glob("tests/released/format-1/controller/locks/pytorch-*")).read_text())
    monkeypatch.setattr(Locker, "stack", lambda *_: (lock, False))
    text, left_out = exporting.export(kind, "pytorch", stack, Locker(LockStore(tmp_path)), None)
    assert ("s3cret-token" in text, left_out[-1]) == (False, "the secret variable HF_TOKEN")


@pytest.mark.parametrize("kind", ["html", "json", "csv"])
def test_a_report_of_a_saved_run_hides_them_even_in_a_checks_output(run, tmp_path, kind):
    check = {"name": "torch", "ok": False, "detail": "401 for s3cret-token", "output": "Bearer s3cret-token"}
    failed = {"name": "pytorch", "status": "failed", "reason": "401 for s3cret-token", "checks": [check]}
    saved = plan(host("T4"), STACK) | {"verification": [failed]}
    files(tmp_path, {"run.json": json.dumps({"hosts": [saved]})})
    code, output, _ = run("report", "--from=run.json", "--format", kind, "-o", "-")
    assert (code, "s3cret" in output, "401 for ****" in output) == (0, False, True)
    assert kind == "csv" or "HF_TOKEN" in output


def test_a_message_keeps_the_working_folder_and_loses_a_password(monkeypatch):
    monkeypatch.setenv("PWD", "/home/lab")
    monkeypatch.setenv("DB_PWD", "s3cret-word")
    assert redact("s3cret-word is in /home/lab/install.log") == "**** is in /home/lab/install.log"


# Run by the stand-in for micromamba: note the command lines of the processes above it, and what it was given.
SPY = """pid=$$
while [ $pid != {stop} ]; do
    tr '\\0' ' ' </proc/$pid/cmdline; pid=$(sed -n 's/^PPid:\\s*//p' /proc/$pid/status)
done >{folder}/processes
echo "$MY_TOKEN" >{folder}/given"""


def test_a_run_shows_no_token_in_its_output_in_the_process_list_or_in_a_file_that_others_can_read(tmp_path):
    installers = {"MY_TOKEN": "s3cret-installer", "BEFORE_CONDA": SPY.format(stop=os.getpid(), folder=tmp_path)}
    with serve(web(tmp_path / "web")) as url:
        fleet = Fleet(
            tmp_path,
            url.replace("//", "//admin:s3cret-login@"),
            "a",
            gpufleet_gpus=[],
            gpufleet_stacks=[{"name": "pytorch", "environment": {"HF_TOKEN": "s3cret-token"}}],
            gpufleet_install_environment=installers,
            gpufleet_modulefiles=str(tmp_path / "hosts/modules"),
            gpufleet_delivery="direct",
        )
        output = fleet.run("ansible-playbook", "site.yml", "-vvv", "--diff")  # with what hosts log
        output += fleet.run("gpufleet", "status", "--json")
    assert (tmp_path / "given").read_text() == "s3cret-installer\n"
    assert fleet.python("a", "import os; print(os.environ['HF_TOKEN'])") == "s3cret-token"
    processes = (tmp_path / "processes").read_text()
    assert ("ansible-playbook" in processes, "s3cret" in processes) == (True, False)
    assert [line[:200] for line in output.splitlines() if "s3cret" in line] == []
    written = [path for top in ("hosts", ".gpufleet") for path in (tmp_path / top).rglob("*") if not path.is_symlink()]
    readable = [path for path in written if path.is_file() and path.stat().st_mode & 0o044]
    assert [path for path in readable if b"s3cret" in path.read_bytes()] == []
