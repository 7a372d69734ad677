"""Reading a project as it is, in each kind of file. Nothing here uses the network."""

import pytest
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.projects import reader
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import parse_stacks
from project_rig import WITH_CUDA, commit, inside, package, project
from support import CATALOGUE, files, host, plan


def read(folder, contents, build=None, here=True, pins=None, **options):
    entry = {"project": {"path": str(project(folder, contents) / options.pop("file", "")), **options}}
    (request,) = parse_stacks([entry], CATALOGUE, pins)
    return reader.read(request, "x86_64", None, build, here)


def merged(request):
    return reader.merged(request, request.needs, CATALOGUE.stacks[request.name])


@pytest.mark.parametrize(
    ("line", "taken"),
    [
        ("torch==2.0.1+cu117", "torch==2.0.1"),
        ("Pillow >= 9  # images", "pillow>=9"),
        ("timm==0.6 \\\n    --hash=sha256:00", "timm==0.6"),
        ("timm --config-settings=a=b", "timm"),
        ("sklearn==0.0", "scikit-learn"),
        ("jax[cuda11_pip]>=0.4", "jax[cuda12]>=0.4"),
        ("triton; sys_platform == 'linux'", "triton"),
        ("tomli; python_version < '3.11'", 'tomli; python_version < "3.11"'),
        ("certifi @ file:///opt/conda/conda-bld/certifi_1/work", "certifi"),
        ("git+https://github.com/NVIDIA/apex", "apex"),
        ("https://example.org/flash_attn-2.7.3%2Bcu12torch2.5-cp310-cp310-linux_x86_64.whl", "flash-attn==2.7.3"),
    ],
)
def test_a_line_keeps_its_intent(tmp_path, line, taken):
    assert read(tmp_path, line).needs.requirements == [taken]


@pytest.mark.parametrize(
    "line",
    [
        "--extra-index-url https://download.pytorch.org/whl/cu117",
        "-f https://data.pyg.org/whl/torch-1.12.0+cu113.html",
        "nvidia-cublas-cu11==11.10.3.66",
        "pkg_resources==0.0.0",
        "torch==2.2; sys_platform == 'darwin'",
        "--pre",
        "--no-binary :all:",
    ],
)
def test_the_authors_machine_is_left_out_and_listed(tmp_path, line):
    request = read(tmp_path, line)
    assert (request.needs.requirements, request.needs.indexes, request.notes[1][:9]) == ([], [], "left out ")


@pytest.mark.parametrize(
    ("line", "source", "extras"),
    [
        ("git+https://h/a.git#subdirectory=py&egg=Coco", {"name": "coco", "subdirectory": "py", "commit": "HEAD"}, []),
        ("-e git+https://h/a.git@main#egg=a[x]", {"name": "a", "commit": "main", "editable": True}, ["x"]),
        ("a[x] @ git+https://h/a.git@1f2e3d4 ; os_name == 'posix'", {"commit": "1f2e3d4"}, ["x"]),
        ("-e git+git@h:lab/a.git@v1#egg=a", {"git": "ssh://git@h/lab/a.git", "commit": "v1"}, []),
        ("https://h/archive/main.zip", {"url": "https://h/archive/main.zip"}, []),
    ],
)
def test_urls_are_sources(tmp_path, line, source, extras):
    (remote,) = read(tmp_path, line).needs.remote
    assert (remote.source.items() >= source.items(), remote.extras) == (True, extras)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_included_files_count_however_they_were_saved(tmp_path, encoding):
    texts = {
        "requirements.txt": "-r more/base.txt\r\n-c limits.txt\r\n",
        "more/base.txt": "timm",
        "limits.txt": "six<2",
    }
    needs = read(tmp_path, {name: text.encode(encoding) for name, text in texts.items()}).needs
    assert (needs.requirements, needs.constraints) == (["timm"], ["six<2"])


def test_every_bad_line_is_named_at_once(tmp_path):
    lines = ["numpy=1.2", "--frob", "./kernels", "-i https://me:secret@example.org/simple", "svn+https://h/a"]
    with pytest.raises(InputError) as raised:
        read(tmp_path, "\n".join(["timm", *lines]))
    assert (str(raised.value).count("cannot use"), "secret" in str(raised.value)) == (5, False)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"README.md": ""}, "has no pyproject.toml, setup.py"),
        ({"requirements/train.txt": ""}, "such as .*requirements/train.txt"),
        ({"pyproject.toml": "[project"}, "not valid TOML"),
        ({"pyproject.toml": "[project]\nname='a'\ndependencies=3"}, "value of the wrong kind"),
        ({"environment.yml": "a: [b"}, "conda environment file .* is not valid YAML"),
        ({"environment.yml": "services: {}"}, "no list of `dependencies`"),
        ({"setup.py": "print 'old'"}, "not valid Python 3"),
        ({"requirements.txt": "./sub", "sub/.keep": ""}, "git submodule update --init"),
    ],
)
def test_a_bad_project_is_named_with_its_way_out(tmp_path, contents, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, contents)


def test_requirements_points_to_project_for_the_other_kinds_of_file(tmp_path):
    files(tmp_path, {"pyproject.toml": "[project]", "r.txt": "-e .\nimport re"})
    with pytest.raises(InputError, match=r"is a pyproject.toml.*name it in `project`"):
        plan(host(), {"name": "pytorch", "requirements": str(tmp_path / "pyproject.toml")})
    with pytest.raises(InputError, match=r"'-e .'.*; also .*'import re'"):
        plan(host(), {"name": "pytorch", "requirements": str(tmp_path / "r.txt")})


STANDARD = """[build-system]
requires = ["hatchling"]
[project]
name = "My_Paper"
requires-python = ">=3.10"
dependencies = ["torch~=2.8.0", "helper", "kit[fast]", "private"]
optional-dependencies = {train = ["deepspeed"], all = ["my-paper[train]", "wandb"]}
[dependency-groups]
test = ["pytest"]
dev = [{include-group = "test"}, "ruff"]
[tool.uv]
override-dependencies = ["six==1.16"]
index = [
  {name = "pt", url = "https://download.pytorch.org/whl/cu128", explicit = true},
  {name = "lab", url = "https://lab.example.org/simple", explicit = true},
]
[tool.uv.sources]
torch = [{index = "pt", marker = "sys_platform == 'linux'"}]
helper = {path = "helper"}
kit = {git = "https://h/kit", tag = "v2"}
private = {index = "lab"}
"""


def test_a_pyproject_with_extras_groups_and_uvs_sources(tmp_path):
    contents = {
        "pyproject.toml": STANDARD,
        "requirements.txt": "stale",
        **inside("helper", package("helper", ["tqdm"], static=True)),
    }
    request = read(tmp_path, contents, extras=["all"], groups=["dev"])
    needs = request.needs
    assert sorted(needs.requirements) == ["deepspeed", "private", "pytest", "ruff", "torch~=2.8.0", "tqdm", "wandb"]
    assert (needs.python, needs.overrides, list(needs.index_of)) == (">=3.10", ["six==1.16"], ["private"])
    assert [(each.source["commit"], each.extras) for each in needs.remote] == [("v2", ["fast"])]
    assert [(each["name"], each["editable"]) for each in request.local] == [("helper", True), ("my-paper", True)]
    assert (request.label, merged(request).extras) == ("paper", ["deepspeed"])
    assert needs.to_build == ["hatchling", "editables"]
    assert request.notes[0] == "read pyproject.toml, and not requirements.txt"
    with pytest.raises(InputError, match="unknown extra of my-paper 'trian'; did you mean 'train'"):
        read(tmp_path, contents, extras=["trian"])


POETRY = """[tool.poetry]
name = "paper"
package-mode = false
extras = {plots = ["seaborn"]}
[tool.poetry.dependencies]
python = "^3.9"
torch = {version = "2.0.1+cu118", source = "pt"}
einops = "~0.6 || ^0.7"
seaborn = {version = "*", optional = true}
kit = {git = "https://h/kit.git", rev = "abc1234"}
[tool.poetry.group.dev.dependencies]
pytest = "^8"
[[tool.poetry.source]]
name = "pt"
url = "https://download.pytorch.org/whl/cu118"
"""


def test_poetry(tmp_path):
    request = read(tmp_path, {"pyproject.toml": POETRY}, extras=["plots"], groups=["dev"])
    assert request.needs.requirements == ["torch==2.0.1", "einops<0.8,>=0.7", "seaborn", "pytest<9,>=8"]
    assert (request.needs.python, request.local, len(request.needs.remote)) == ("<4.0,>=3.9", [], 1)


def test_a_pyproject_without_dependencies_leaves_them_to_requirements_and_is_not_installed(tmp_path):
    request = read(tmp_path, {"pyproject.toml": '[project]\nname = "app"', "requirements.txt": "timm"})
    assert (request.needs.requirements, request.local) == (["timm"], [])


def test_build_code_runs_only_where_the_text_does_not_tell_and_that_is_said(tmp_path):
    def build(_):
        return "Name: paper\nRequires-Dist: timm\nProvides-Extra: x\nRequires-Dist: six; extra == 'x'\n"

    written = read(tmp_path, {"setup.py": "setup(name='paper', install_requires=['tqdm'])"}, build)
    assert (written.needs.requirements, any("ran" in note for note in written.notes)) == (["tqdm"], False)
    computed = read(tmp_path, {"setup.py": "setup(name='paper', install_requires=work())"}, build, extras=["x"])
    assert computed.needs.requirements == ["timm", "six"]
    assert "ran the build code of paper on the controller, to learn what it requires" in computed.notes


CONDA = """name: paper
channels: [pytorch, defaults]
dependencies:
  - python=3.10
  - pip=20.3
  - cudatoolkit=11.3
  - pytorch::pytorch=1.11.0=py3.10_cuda11.3
  - pytorch-cuda=11.7
  - opencv=4.5.2
  - plyfile
  - pip:
    - -r more.txt
    - submodules/knn
"""


def test_a_conda_file_with_cuda_folders(tmp_path):
    other = {name: text.replace("knn", "deform") for name, text in inside("models/ops", WITH_CUDA).items()}
    contents = {"environment.yml": CONDA, "more.txt": "timm", **inside("submodules/knn", WITH_CUDA), **other}
    request = read(tmp_path, contents)
    assert request.needs.requirements == ["torch==1.11.0", "opencv-python==4.5.*", "timm"]
    assert (request.needs.preferred_python, request.needs.conda) == ("3.10", ["plyfile"])
    assert [extension["name"] for extension in request.needs.extensions] == ["knn", "deform"]
    assert "left out cudatoolkit=11.3: the plan chooses CUDA" in request.notes
    assert [each["name"] for each in merged(read(tmp_path, contents, without=["knn"])).extensions] == ["deform"]


def test_a_companion_of_torch_that_only_the_code_names_is_added(tmp_path):
    contents = {
        "requirements.txt": "timm",
        "models/a.py": "from torchvision.ops import nms\nimport pkg_resources",
        "docs/b.py": "import torchaudio",
    }
    assert read(tmp_path, contents).needs.requirements == ["timm", "torchvision", "setuptools<80"]
    assert read(tmp_path, contents, file="requirements.txt").needs.requirements == ["timm"]


def test_a_pin_of_another_torch_frees_what_follows_it(tmp_path):
    lines = "torch==2.1.2\ntorchvision==0.16.2\nsix==1.16\ntimm==0.6"
    assert merged(read(tmp_path, lines, pins={"torch": "2.1"})).packages == sorted(lines.split())
    freed = merged(read(tmp_path, lines, pins={"torch": "2.8.0"}, unpin=["six"]))
    assert freed.packages == ["six", "timm==0.6", "torch", "torchvision"]


def test_other_hosts_get_a_copy_without_what_git_ignores(tmp_path):
    contents = {**package("paper", static=True), ".gitignore": "runs/\n", "requirements.txt": ""}
    commit(project(tmp_path, contents), "2022-03-04")
    first = read(tmp_path, contents, here=False)
    assert first.last_commit == "2022-03-04"
    assert read(tmp_path, {"runs/1.ckpt": "weights"}, here=False).local == first.local
    assert read(tmp_path, {"paper/new.py": ""}, here=False).local != first.local


@pytest.mark.parametrize(("lines", "stack"), [("flax", "python"), ("flax\ntorch", "pytorch"), ("timm", "pytorch")])
def test_the_stack_follows_the_framework(tmp_path, lines, stack):
    assert read(tmp_path, lines).name == stack
