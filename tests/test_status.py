import copy
import html
import json
import os
import shutil
from dataclasses import replace

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.checks import verification
from ansible_collections.gpufleet.stack.plugins.module_utils.envs import convergence
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch.delivery import Delivery
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.store import Store
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors import registry
from ansible_collections.gpufleet.stack.plugins.modules import env_status
from prometheus_client.parser import text_string_to_metric_families
from support import REPLAY, files, host, plan

from gpufleet.output import prometheus

PLAN = plan(host("P40"))
SITE = "lib/python3.12/site-packages"
LOCK = {"request": {"python": "3.12"}, "conda": {"packages": [{"file": "linux-64/python-3.12.1-h1_0.conda"}]}}


class Machine:
    """An installed and verified host, with the installers and torch replaced; Molecule runs the real ones."""

    def __init__(self, root):
        self.root, self.store = files(root, {"proc/sys/kernel/osrelease": "6.1"}), Store(str(root / "prefix"))
        self.probe, self.plan = registry.probe(10, root), copy.deepcopy(PLAN)
        self.facts = {**copy.deepcopy(self.probe), "kernel": "6.1"}
        self.spec = convergence.Spec("pytorch", PLAN["stacks"]["pytorch"], LOCK, None, {}, {"bin/launch": "go"})
        self.path = convergence.converge(self.store, self.spec, Delivery(), False)[1]
        self.verify(True)

    def verify(self, ok):
        report = verification._report("pytorch", self.path, [{"name": "torch", "ok": ok, "detail": ""}])
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(verification.Verifier, "_verify", lambda *_: (report, []))
            verifier = verification.Verifier(verification.hardware(self.probe, self.root), {}, 1, False)
            verifier.environment(self.store, "pytorch", reuse=False)

    def status(self):
        given = {"lock": self.spec.lock, "patch": None, "files": self.spec.files, "dockerfile": None, "extensions": []}
        wanted = dict.fromkeys(self.plan["stacks"], given)
        return env_status.status(self.store, {"facts": self.facts, "plan": self.plan, "wanted": wanted, "scripts": {}})

    def kinds(self):
        return [row["kind"] for row in self.status()["drift"]]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def build(self, *_):
        made = (
            "bin/python",
            "bin/activate",
            f"{SITE}/torch-2.dist-info/METADATA",
            "conda-meta/python-3.12.1-h1_0.json",
        )
        files(self.path, dict.fromkeys(made, ""))

    monkeypatch.setattr(convergence.Builder, "build", build)
    monkeypatch.setenv("REPLAY", str(REPLAY / "p40"))
    monkeypatch.setenv("PATH", f"{REPLAY}:/usr/bin:/bin")
    return Machine(tmp_path)


def test_an_untouched_host_has_no_drift(machine):
    status = machine.status()
    assert (status["drift"], [report["status"] for report in status["verification"]]) == ([], ["verified"])


def develop(machine):
    link = files(machine.path, {f"{SITE}/mine.egg-link": "."}) / SITE / "mine.egg-link"
    os.utime(link, (4e9, 4e9))


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        (lambda m: (m.path / SITE / "tqdm-4.1.dist-info").mkdir(), "package_added", "tqdm 4.1 was installed by hand"),
        (lambda m: files(m.path, {"conda-meta/git-lfs-3-0.json": ""}), "package_added", "conda's git-lfs 3-0"),
        (develop, "package_added", "mine"),
        (
            lambda m: (m.path / SITE / "torch-2.dist-info").rename(m.path / SITE / "torch-3.dist-info"),
            "package_changed",
            "torch is 3, and 2 was installed",
        ),
        (lambda m: shutil.rmtree(m.path / SITE / "torch-2.dist-info"), "package_missing", "torch 2 is gone"),
        (lambda m: files(m.path, {"bin/launch": "edited"}), "files", "launch"),
        (lambda m: m.store.link("pytorch").unlink(), "not_installed", "gpufleet apply"),
        (lambda m: m.plan["stacks"]["pytorch"]["pins"].update(torch="9"), "plan_changed", "the plan has 9"),
        (lambda m: setattr(m, "spec", replace(m.spec, lock={"other": 1})), "plan_changed", "its lock"),
        (lambda m: m.facts.update(kernel="6.8"), "kernel", "from 6.1 to 6.8"),
        (lambda m: m.facts["driver"].update(version="580.65.06"), "driver", "to 580.65.06"),
        (lambda m: m.facts["gpus"].pop(), "gpu_missing", "Tesla P40 at"),
        (lambda m: m.facts["gpus"].append({**m.facts["gpus"][0], "bus_id": "9"}), "gpu_added", "at 9 is new"),
    ],
)
def test_each_change_is_one_drift(machine, change, kind, words):
    change(machine)
    (found,) = machine.status()["drift"]
    assert found["kind"] == kind
    assert words in found["message"]


def test_renumbered_slots_are_no_drift(machine):
    machine.facts["gpus"][0]["bus_id"] = "0000:ff:00.0"
    assert machine.kinds() == []


def test_a_new_kernel_is_accepted_by_a_passed_verification_alone(machine):
    files(machine.root, {"proc/sys/kernel/osrelease": "6.8"})
    machine.facts["kernel"] = "6.8"
    machine.verify(False)
    assert machine.kinds() == ["kernel"]
    machine.verify(True)
    assert machine.kinds() == []


def test_a_host_with_no_plan_left_still_shows_what_drifted(machine):
    machine.plan["stacks"], machine.facts["gpus"] = {}, []
    assert machine.kinds() == ["gpu_missing"] * 2


def samples(text):
    families = text_string_to_metric_families(text)
    return {(row.name, *row.labels.values()): row.value for family in families for row in family.samples}


def test_metrics_keep_any_name_as_text(machine):
    name, machine.facts["kernel"] = 'a"} 1\nb\\', "6.8"
    found = samples(prometheus.as_text([{**PLAN, **machine.status(), "name": name}]))
    assert found["gpufleet_drift", "", name, "kernel"] == found["gpufleet_host_drifted", name] == 1
    assert found["gpufleet_verification", "pytorch", name, "verified"] == 1
    assert found["gpufleet_verification", "pytorch", name, "failed"] == 0


def test_the_command_exits_1_on_drift_and_writes_only_the_metrics(run, lab):
    code, output, _ = run("status", "-i", lab, "-l", "good,refused", "--prometheus", "fleet.prom")
    assert code == 1
    assert "good: verl: it is planned and not installed" in output
    found = samples((lab.parent / "fleet.prom").read_text())
    assert [found["gpufleet_host_planned", name] for name in ("good", "refused")] == [1, 0]
    assert sorted(path.name for path in lab.parent.iterdir()) == ["fleet.prom", "lab.yml"]


def test_a_host_that_is_away_is_never_called_clean(run, lab):
    code, output, _ = run("status", "-i", lab, "-l", "away", "--json", "--prometheus", "fleet.prom")
    found = samples((lab.parent / "fleet.prom").read_text())
    assert (code, "drift" in json.loads(output)["hosts"][0]) == (1, False)
    assert (found["gpufleet_host_examined", "away"], ("gpufleet_host_drifted", "away") in found) == (0, False)


def test_the_report_of_live_hosts_shows_their_drift(run, lab):
    code, output, _ = run("report", "-i", lab, "-l", "good,away", "--format=csv")
    assert code == 0
    assert "it is planned and not installed" in output
    assert "unreachable" in output


def test_doctor_status_and_the_report_show_the_same_finding_of_a_host(run, lab):
    hosts = ("-i", lab, "-l", "good", "-e", '{"gpufleet_gpus": ["H100"], "gpufleet_driver": "470.256.02"}')
    of_doctor = json.loads(run("doctor", *hosts, "--json")[1])["findings"]
    (lab.parent / "status.json").write_text(run("status", *hosts, "--json")[1])
    (status,) = json.loads((lab.parent / "status.json").read_text())["hosts"]
    assert [{"host": "good", **found} for found in status["host_findings"]] == of_doctor
    assert of_doctor[0]["kind"] == "driver_lacks_gpu"
    page = html.unescape(run("report", "--from", "status.json", "-o", "-")[1])
    assert f"<b>Fix:</b> {of_doctor[0]['fix']}" in page
