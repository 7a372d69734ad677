"""The user's packages, stack files and several environments."""

import pytest
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.envs import env_files
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs import user_stacks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import parse_stacks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver.solver import solve
from support import CATALOGUE, files, host, plan

P40 = host("P40", driver="535.183.01")
FILE = "# ours\nWandB>=0.19  # logging\n\nscikit_learn==1.5.0 \\\n    --hash=sha256:00\n-r more/extra.txt\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_requirements_file_as_people_save_it(tmp_path, encoding, newline):
    files(
        tmp_path, {"r.txt": FILE.replace("\n", newline).encode(encoding), "more/extra.txt": "rich; python_version>'3'"}
    )
    entry = {"name": "verl", "requirements": "r.txt", "packages": "einops>=0.7,<1"}
    (request,) = parse_stacks([entry], CATALOGUE, folder=tmp_path)
    assert request.packages == ["einops<1,>=0.7", 'rich; python_version > "3"', "scikit-learn==1.5.0", "wandb>=0.19"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--extra-index-url https://me:secret@example.org/simple", "gpufleet_pypi_index"),
        ("-e .", "options are not taken"),
        ("torch @ https://example.org/torch.whl", "a lock names no server"),
        ("two words", "not a requirement"),
        ("-r r.txt", "includes itself"),
        ("-r gone.txt", "cannot read the requirements file"),
    ],
)
def test_a_line_that_cannot_be_locked_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=message) as raised:
        parse_stacks([{"name": "verl", "requirements": "r.txt"}], CATALOGUE, folder=files(tmp_path, {"r.txt": line}))
    assert "secret" not in str(raised.value)


def test_packages_narrow_the_choice_of_torch_and_never_replace_it():
    stack = plan(P40, {"name": "pytorch", "packages": ["torch<2.3", "torchvision==0.17.2+cu121", "timm"]})["stacks"][
        "pytorch"
    ]
    assert stack["install"]["lock_request"]["requirements"] == [
        "numpy<2",
        "timm",
        "torch==2.2.2",
        "torchvision==0.17.2",
    ]
    refused = plan(P40, {"name": "verl", "packages": ["torch==2.11.0"]})["conflicts"][0]
    assert "verl 0.9.1 needs compute capability >=8.0" in refused["message"]  # the only one for that torch
    assert "allow torch 2.8.0 in your packages" in refused["way_out"]
    (old,) = plan(host("RTX 5090", driver="580"), {"name": "pytorch", "packages": ["torch==2.1.2"]})["conflicts"]
    assert (old["kind"], "allow torch 2.7.1 in your packages" in old["way_out"]) == ("arch", True)


@pytest.mark.parametrize(("vllm", "torch"), [("0.11.0", "2.8.0"), ("0.9.2", None)])
def test_a_pin_of_vllm_gets_the_torch_that_it_was_made_for_or_is_refused(vllm, torch):
    stacks = plan(host("A100", driver="580"), "verl", vllm=vllm)["stacks"]
    assert stacks.get("verl", {}).get("pins", {}).get("torch") == torch


@pytest.mark.parametrize(
    ("described", "cause"),
    [
        (host("GH200", driver="580", machine="aarch64"), "verl with vllm is offered only for x86_64"),
        (host("A100", driver="550", os="centos7"), "needs glibc 2.28"),
        (host("A100", driver="470"), "needs driver 5"),
    ],
)
def test_verl_with_vllm_is_refused_for_the_real_reason(described, cause):
    assert cause in plan(described, {"name": "verl", "extras": ["vllm"]})["conflicts"][0]["message"]


def test_names_that_later_became_stacks_stay_free(tmp_path):
    assert parse_stacks({"name": "pytorch", "env": "vllm"}, CATALOGUE)[0].label == "vllm"
    assert "jax" in user_stacks.load([files(tmp_path, {"jax.yml": "torch: '>=2'"}) / "jax.yml"]).own


def test_like_environments_share_a_lock_and_a_name_is_used_once():
    stacks = solve(P40, parse_stacks(["verl", {"name": "verl", "env": "mine"}], CATALOGUE), ["pypi"], CATALOGUE)[
        "stacks"
    ]
    assert stacks["verl"]["install"] == stacks["mine"]["install"]
    assert [request.label for request in parse_stacks({"name": "verl", "env": "a"}, CATALOGUE, include=["verl"])] == [
        "a"
    ]
    for wrong in ("../up", "fairseq", "a b", ".hidden"):
        with pytest.raises(InputError, match="cannot name an environment"):
            parse_stacks({"name": "verl", "env": wrong}, CATALOGUE)


@pytest.mark.parametrize("folder", ["stacks", ".gpufleet/stacks"])
def test_a_stack_file_beside_the_inventory(tmp_path, folder):
    text = "torch: '>=2.1,<2.5'\nrequirements: [diffusers]\ncheck: mine.py\n"
    text += "environment: {MODE: {value: '{dtype}', why: ours}}\n"
    known = user_stacks.load(
        user_stacks.beside(files(tmp_path, {f"{folder}/paint.yml": text, f"{folder}/mine.py": "pass"}))
    )
    stack = solve(P40, parse_stacks("paint", known), ["pypi"], known)["stacks"]["paint"]
    assert (stack["pins"]["torch"], stack["environment"]["MODE"]) == ("2.4.1", "float32")
    assert "diffusers" in stack["install"]["lock_request"]["requirements"]
    assert env_files.files(stack) == {"etc/gpufleet/checks/mine.py": "pass"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("requirments: [x]", "did you mean 'requirements'"),
        ("python: [3.10]", "put versions and dates in quotes"),
        ("torch: '2.4'", "write a range like"),
        ("name: verl", "there is a stack 'verl' already"),
        ("package: x", "`package` and `version` go together"),
        ("arguments: ['{nope}']", "unknown placeholder"),
        ("environment: {'A;B': {value: x, why: y}}", "plain name"),
        ("check: gone.py", "cannot read the check"),
        ("recipes: 3", "list of mappings"),
        ("- a", "must be a mapping"),
        ("a: [", "not valid YAML"),
        ("requirements: ['labcode @ git+file:///repo']", "a lock names no server"),
        ("build_requirements: ['x @ https://example.org/x-1-py3-none-any.whl']", "a lock names no server"),
        ("extras: {more: [flash_attn]}", "must be compiled for the planned torch"),
        ("requirements: [apex]", "not NVIDIA's"),
        ("packages: {apex: '0.1'}", "not NVIDIA's"),
        ("requirements: [requirements.txt]", "it names a file"),
        ("requirements: requirements.txt", r"write it like `requirements: \[timm"),
        ("requirements:\n- six\n-", "has an empty item"),
        ("packages: {timm: '>=1'}", "a range belongs in `requirements`"),
        ("source_builds: ['docopt>=1']", "not the name of a package"),
        ("python: [py311]", 'write it like "3.11"'),
        ("python: ['3.11.4']", 'write it like "3.11"'),
        ("python: '3.11'", r'write it like `python: \["3.11"'),
        ("python: []", "is an empty list"),
        ("environment: {A: '1'}", "write it like `environment: {NAME: {value"),
        ("environment: {PATH: {value: /opt/bin, why: ours}}", "belong to activation"),
        ("as_of: 2025-13-45", "on line 1 is no valid date"),
        ("as_of: '2025-13-45'", "is not a date"),
        ("as_of: 15.08.2025", "is not a date"),
        ("arguments: ['{python:zz}']", "wrong placeholder"),
        ("arguments: ['{python:{torch.x}}']", "wrong placeholder"),
        ("hardware: [nvidai]", "did you mean 'nvidia'"),
        ("machines: [arm64]", "did you mean 'aarch64'"),
        ("prefer_torch: '2.6'", "did you mean '2.6.0'"),
        ("imports: [scikit-learn]", "as Python imports it"),
        ("requirements: [six]\ntorch: '>=2'\nrequirements: [timm]", "on line 1 and again on line 3"),
        pytest.param("why: " + "[" * 5000 + "]" * 5000, "nested too deeply", id="nested brackets"),
    ],
)
def test_a_wrong_stack_file_is_named_with_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"mine\.yml.*{message}"):
        user_stacks.load([files(tmp_path, {"mine.yml": text}) / "mine.yml"])


def own_plan(folder, contents):
    known = user_stacks.load(user_stacks.beside(files(folder, contents)))
    return solve(P40, parse_stacks("mine", known), ["pypi"], known)["stacks"]["mine"]


def test_as_of_none_in_a_stack_file_sets_no_date(tmp_path):
    assert own_plan(tmp_path, {"stacks/mine.yml": "as_of: none"})["install"]["lock_request"]["as_of"] is None


def test_a_merged_key_may_be_given_again(tmp_path):
    text = "recipes:\n- &first {python: ['3.7'], torch: '>=2.6'}\n- {<<: *first, python: ['3.11']}\n"
    assert own_plan(tmp_path, {"stacks/mine.yml": text})["pins"]["python"] == "3.11"


def test_the_hidden_files_of_macos_and_emacs_are_no_stacks(tmp_path):
    (tmp_path / "stacks").mkdir()
    (tmp_path / "stacks/.#mine.yml").symlink_to("me@laptop.4711")
    contents = {"stacks/._mine.yml": b"\x00\x05\x16\x07\xff", "stacks/mine.YML": "python: ['3.11']"}
    assert own_plan(tmp_path, contents)["pins"]["python"] == "3.11"


@pytest.mark.parametrize(
    "text",
    [
        b"# see C:\\\nwandb\ntimm\n",
        b"wandb  # see C:\\\r\ntimm\r\n",
        "# für Jürgen\nwandb\ntimm\n".encode("latin-1"),
        "wandb  # 日志\ntimm  # 模型\n".encode("gbk"),
        "# 表\nwandb\ntimm\n".encode("shift_jis"),
        "# one\u2028two\nwandb\ntimm\n".encode(),
        b'wandb\n-r "a b.txt"\n',
        b"wandb\n--requirement='a b.txt'\n",
        b"wandb\n-r a b.txt\n",
    ],
)
def test_comments_and_quotes_lose_no_requirement(tmp_path, text):
    files(tmp_path, {"r.txt": text, "a b.txt": "timm"})
    (request,) = parse_stacks([{"name": "pytorch", "requirements": "r.txt"}], CATALOGUE, folder=tmp_path)
    assert request.packages == ["timm", "wandb"]


def test_a_requirements_file_at_a_url_is_refused_without_its_login(tmp_path):
    files(tmp_path, {"r.txt": "-c https://me:s3cret@example.org/constraints.txt\n"})
    with pytest.raises(InputError, match="it names a URL") as caught:
        parse_stacks([{"name": "pytorch", "requirements": "r.txt"}], CATALOGUE, folder=tmp_path)
    assert "s3cret" not in str(caught.value)


def test_a_constraint_limits_a_package_and_does_not_install_it(tmp_path):
    files(tmp_path, {"r.txt": "-c c.txt\ntimm\n", "c.txt": "Pillow<11\ntorch<2.3\napex<1\n"})
    (request,) = parse_stacks([{"name": "pytorch", "requirements": "r.txt"}], CATALOGUE, folder=tmp_path)
    assert (request.packages, request.constraints) == (["timm", "torch<2.3"], ["apex<1", "pillow<11"])
    assert solve(P40, [request], ["pypi"], CATALOGUE)["stacks"]["pytorch"]["pins"]["torch"] == "2.2.2"
