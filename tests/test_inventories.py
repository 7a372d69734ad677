"""Inventories as people type and save them."""

import json
import sys

import pytest
from support import files

INI = f"""[p40_nodes]
p40-01 ansible_connection=local ansible_python_interpreter={sys.executable}

[p40_nodes:vars]
gpufleet_gpus=p40
gpufleet_pins={{"python": "3.10", "variant": "CU124"}}
"""
YAML = f"""p40_nodes:
  hosts:
    p40-01: {{ansible_connection: local, ansible_python_interpreter: {sys.executable}}}
  vars:
    gpufleet_gpus: [p40]
    gpufleet_pins: {{python: 3.10, cuda: 12.4}}
"""
SHARED = {"group_vars/all.yml": "{gpufleet_driver: '550', gpufleet_sources: pypi}"}


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [("hosts", INI, "utf-16"), ("hosts.ini", INI, "utf-8-sig"), ("hosts.yml", YAML, "utf-16")],
    ids=["INI in UTF-16", "INI with a mark", "YAML in UTF-16"],
)
def test_what_windows_saves_gives_the_clean_plan(run, tmp_path, name, text, encoding):
    files(tmp_path, {name: text.replace("\n", "\r\n").encode(encoding), **SHARED})
    (host,) = json.loads(run("plan", "--json", "-i", name, "-l", "p40_nodes")[1])["hosts"]
    stack = host["stacks"]["pytorch"]
    assert (host["driver"], stack["pins"]["python"], stack["pins"]["variant"]) == ("550", "3.10", "cu124")
    assert stack["lock"]["path"].startswith(f"{tmp_path}/.gpufleet/")


@pytest.mark.parametrize(
    ("variables", "words"),
    [("gpufleet_driver: 440.100", "440.1 is a number in YAML"), ("a: 1".encode("utf-16"), "is not UTF-8")],
    ids=["a driver as a number", "UTF-16"],
)
def test_what_cannot_be_read_is_named(run, tmp_path, variables, words):
    files(tmp_path, {"hosts.yml": YAML, "group_vars/all.yml": variables})
    code, *output = run("plan", "-i", "hosts.yml")
    assert (code, words in "".join(output)) == (2, True)
