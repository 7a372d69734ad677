"""An inventory folder with the files that people keep beside their hosts."""

import json
import os
import subprocess
import sys

import pytest
from support import ROOT, files

PEM = "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n"
PATCH = "--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-a\n+b\n"
SIDE_FILES = {
    "lab-ca.pem": PEM,
    "lab-ca": PEM,
    "my.patch": PATCH,
    "patches/fix": PATCH,
    "requirements.txt": "six\n",
    "requirements.in": "wandb\ntimm\n",
    "dev-requirements": "pytest\n",
    "requirements/base": "einops\n",
    "pinned": "scipy>=1.11\nrich\n",
    "speech": "librosa\n",
    "unknown.in": "seaborn\n",
    "requirements.yml": "collections: [community.general]\n",
    "environment.yml": "name: x\ndependencies: [python]\n",
    "pyproject.toml": '[project]\nname = "x"\n',
    "report.csv": "name,status\nnode,ok\n",
    "README": "Ours\n",
    "stacks/vision.yml": "requirements: [timm]\ncheck: vision_check.py\n",
    "stacks/vision_check.py": "#!/bin/sh\ntouch $0.ran\n",
    "wheels/x-1-py3-none-any.whl": b"PK\x03\x04\xff",
    "facts/node.json": '{"ansible_facts": {"gpu_facts": {}}}',
}
INVENTORIES = {
    "hosts.yml": "lab:\n  hosts: {yaml: {}}\n  vars:\n    gpufleet_stacks: [{name: vision, requirements: speech}]\n",
    "more.YML": "lab:\n  hosts: {capitals: {}}\n",
    "hosts.pub": "[lab]\npublic\n",
    "bare": "bare-1\nbare-2\n",
    "grouped.in": "[lab]\ngrouped\n",
    "requirements-lab": "odd-name ansible_port=2222\n",
    "stacks/hosts.yml": "lab:\n  hosts: {in-stacks: {}}\n",
    "windows.ini": "[lab]\nwindows\n".encode("utf-16"),
    "script.py": '#!/bin/sh\necho \'{"lab": ["scripted"], "_meta": {"hostvars": {}}}\'\n',
}


def list_hosts(*inventories):
    """Run the checkout's playbook as the README does."""
    command = [sys.executable, "-m", "ansible", "playbook", "playbooks/plan.yml", "--list-hosts"]
    result = subprocess.run(
        [*command, *(f"--inventory={path}" for path in inventories)],
        cwd=ROOT,
        env={**os.environ, "ANSIBLE_CONFIG": str(ROOT / "ansible.cfg"), "ANSIBLE_NOCOLOR": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=True,
    )
    return set(result.stdout.rpartition("):")[2].split()), " ".join(result.stderr.split())


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    unread = {"broken.yml": "lab:\n hosts: [\n", "nodes.txt": "[lab]\nunread\n", "group_vars/all.YML": "a: 1"}
    folder = files(tmp_path_factory.mktemp("lab"), {**SIDE_FILES, **INVENTORIES, **unread})
    for name in ("script.py", "stacks/vision_check.py"):
        (folder / name).chmod(0o755)
    named = files(tmp_path_factory.mktemp("named"), {"requirements.in": "named\n"}) / "requirements.in"
    return folder, *list_hosts(folder, named)


def test_every_inventory_gives_its_hosts_and_no_other_file_does(listed):
    expected = "yaml capitals bare-1 bare-2 grouped odd-name in-stacks windows scripted named public"
    assert listed[1] == set(expected.split())


def test_a_warning_names_what_is_broken_or_doubtful_and_nothing_else(listed):
    folder, _, warnings = listed
    assert f"Unable to parse {folder}/broken.yml" in warnings
    assert f"{folder}/unknown.in is taken for a requirements file" in warnings
    assert f"does not read {folder}/nodes.txt" in warnings
    assert f"does not read {folder}/group_vars/all.YML" in warnings
    assert [name for name in SIDE_FILES if f"{folder}/{name} " in warnings] == ["unknown.in"]


def test_a_stacks_check_is_not_run_as_an_inventory_script(listed):
    assert not (listed[0] / "stacks/vision_check.py.ran").exists()


def test_the_command_plans_from_such_a_folder(run, tmp_path):
    hosts = f"""all:
  hosts:
    node: {{ansible_connection: local, ansible_python_interpreter: {sys.executable}}}
  vars:
    gpufleet_gpus: [p40]
    gpufleet_sources: pypi
    gpufleet_stacks: [{{name: vision, requirements: [speech, requirements/base]}}]
"""
    files(tmp_path / "lab", {**SIDE_FILES, "hosts.YML": hosts})
    code, output, errors = run("plan", "--json", "-i", "lab")
    assert code == 0, errors
    (host,) = json.loads(output)["hosts"]
    assert {"timm", "librosa", "einops"} <= set(host["stacks"]["vision"]["install"]["lock_request"]["requirements"])
