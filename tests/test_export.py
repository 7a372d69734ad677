"""With a small lock in place of the resolvers'; Molecule gives the files to the real tools."""

import subprocess

import pytest
import yaml
from ansible_collections.gpufleet.stack.plugins.plugin_utils.envs import docker_steps, exporting
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.locker import Locker
from support import host, plan

P40 = ("export", "--gpu=P40", "--driver=535", "--stack=verl")


@pytest.fixture(autouse=True)
def lock(monkeypatch):
    def package(name, file):
        return {"name": name, "file": f"linux-64/{file}", "sha256": "c" * 64}

    def wheel(name, version, index):
        return {"name": name, "version": version, "index": index, "sha256": "a" * 64, "file": f"{name}.whl"}

    made = {
        "conda": {
            "installer": package("micromamba", "micromamba-2-0.tar.bz2"),
            "packages": [package("python", "python-3.10.1-h1_0.conda")],
        },
        "wheels": [wheel("torch", "2.6.0+cu118", "pytorch"), wheel("verl", "0.5.0", "pypi")],
        "git": None,
    }
    monkeypatch.setattr(
        Locker, "stack", lambda _, stack: ({**made, "request": stack["install"]["lock_request"]}, False)
    )


def test_requirements_have_hashes_no_credentials_and_say_what_they_lack(run):
    code, output, error = run(*P40, "--pytorch-index=https://me:secret@mirror.example.org/whl")
    assert (code, "secret" in output) == (0, False)
    assert "--find-links https://mirror.example.org/whl/cu118/torch/\n" in output
    assert f"torch==2.6.0+cu118 --hash=sha256:{'a' * 64}\n" in output
    assert "not included: the patch verl-0.5.0.patch" in error


def test_the_files_name_gives_the_format(run, tmp_path):
    assert [run(*P40, "-o", name)[0] for name in ("environment.yml", "Dockerfile")] == [0, 0]
    conda = yaml.safe_load((tmp_path / "environment.yml").read_text())
    assert (conda["dependencies"][0], conda["variables"]["VERL_DTYPE"]) == ("python=3.10.1=h1_0", "float32")
    assert "ARG BASE=debian:12\n" in (tmp_path / "Dockerfile").read_text()


def test_a_conda_file_takes_ansibles_kind_of_string():
    class Tagged(str):
        __slots__ = ()

    text, _ = exporting.export("conda", Tagged("mine"), plan(host("P40"))["stacks"]["pytorch"], Locker(None), None)
    assert yaml.safe_load(text)["name"] == "mine"


def test_text_in_a_dockerfile_stays_text(tmp_path):
    text = "it's $(touch ran) `x` \\\n# no comment\n\nRUN false\n显卡\n"
    step = docker_steps.write(tmp_path / "file", text)
    subprocess.run(["sh", "-ec", step.replace("\\\n", "")], cwd=tmp_path, check=True)  # as Docker joins lines
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": text}


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("--stack=fairseq", 2, "choose among verl, fairseq with --env"),
        ("--env=vrel", 2, "there is no environment 'vrel'"),
        ("--format=dockerfile --base=a;b", 2, "not the name of an image"),
        ("-o .", 2, "cannot write"),
        ("--extra=vllm", 3, "vllm needs compute capability 7.0"),
    ],
)
def test_nothing_is_printed_for_a_wrong_request(run, arguments, code, message):
    result, output, error = run(*P40, *arguments.split())
    assert (result, output) == (code, "")
    assert message in error
