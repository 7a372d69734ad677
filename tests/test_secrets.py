"""A token among a stack's variables, or the installers', is shown nowhere."""

import json

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.secret_variables import is_secret
from ansible_collections.gpufleet.stack.plugins.plugin_utils import exporting, plan_text
from ansible_collections.gpufleet.stack.plugins.plugin_utils.lock_store import LockStore
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locking import Locker
from support import ROOT, files, host, plan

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
