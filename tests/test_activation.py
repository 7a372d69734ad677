"""Enter an environment from the real shells and through a bare bin/python."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.activation import write_activation
from stand_ins import PYTHON
from support import files

SITE = f"lib/python{PYTHON}/site-packages"
AWKWARD = 'it\'s "$HOME" `id` (id) !! \\! a\\ *;  {b,c} ü\nsecond line\\'
VARIABLES = {"PYTHONNOUSERSITE": "1", "NOTE": AWKWARD, "EMPTY": "", "KEPT": "new", "HF_TOKEN": f"s3cret {AWKWARD}"}
SHELLS = {
    "sh": (["sh"], ". {}/bin/activate"),
    "bash": (["bash", "-u"], "source {}/bin/activate"),
    "fish": (["fish", "--no-config"], "source {}/bin/activate.fish"),
    "tcsh": (["tcsh", "-f"], "source {}/bin/activate.csh"),
}


def environment(folder, variables=VARIABLES):
    """Make a generation that is a Python's own prefix, as conda's are. A venv treats the user's site differently."""
    generation = folder / "generations/e/1"
    for name in (SITE, "bin", "lib/python3"):
        (generation / name).mkdir(parents=True)
    shutil.copy(Path(sys.executable).resolve(), generation / "bin/python")
    for path in Path(sysconfig.get_path("stdlib")).iterdir():
        if not path.name.endswith("-packages"):
            (generation / SITE).with_name(path.name).symlink_to(path)
    for path in Path(sys.base_prefix).glob("lib/libpython*"):
        (generation / "lib" / path.name).symlink_to(path)
    (generation / "lib/python3/dist-packages").symlink_to(generation / SITE)  # where Debian's Python looks
    write_activation(generation, PYTHON, variables, ["/toolkit/bin"])
    return generation


def variables_after(shell, lines, folder):
    """Run the lines, and return the variables that a program gets after each."""
    command = SHELLS[shell][0]
    if not shutil.which(command[0]):
        pytest.skip("run tools/test_shells.sh")
    show = f"{sys.executable} -I -S {folder}/show.py"
    script = "".join(f"{line}\n{show}\n" for line in lines)
    files(folder, {"show.py": "import json, os; print(json.dumps(dict(os.environ)))", "script": script})
    given = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "LANG": "C.UTF-8", "KEPT": AWKWARD, "EMPTY": ""}
    result = subprocess.run([*command, folder / "script"], env=given, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_activates_one_environment_after_another_and_deactivates(tmp_path, shell):
    first, second = environment(tmp_path / "a"), environment(tmp_path / "b", {"OTHER": "b"})
    source = SHELLS[shell][1].format
    lines = ["", source(first), source(first), source(second), "deactivate"]
    before, active, again, other, after = variables_after(shell, lines, tmp_path)
    path = "{}/bin:/toolkit/bin:" + before["PATH"]
    assert active == again == before | VARIABLES | {"CONDA_PREFIX": str(first), "PATH": path.format(first)}
    assert other == before | {"OTHER": "b", "CONDA_PREFIX": str(second), "PATH": path.format(second)}
    assert after == before


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_activates_without_the_secrets_when_it_cannot_read_them(tmp_path, shell):
    generation = environment(tmp_path)
    for path in generation.glob("etc/gpufleet/secrets.*"):
        path.unlink()  # root may read any file
    (active,) = variables_after(shell, [SHELLS[shell][1].format(generation)], tmp_path)
    assert (active["NOTE"], "HF_TOKEN" in active) == (AWKWARD, False)


def python(generation, home, code, **variables):
    command = [generation / "bin/python", "-c", code]
    return subprocess.check_output(command, env={"HOME": str(home), **variables}, cwd="/", text=True).rstrip("\n")


def test_a_bare_python_gets_the_secrets_which_only_the_owner_can_read(tmp_path):
    generation = environment(tmp_path)
    code = "import os; print(os.environ['HF_TOKEN'])"
    assert python(generation, tmp_path, code) == VARIABLES["HF_TOKEN"]
    assert python(generation, tmp_path, code, HF_TOKEN="mine") == "mine"
    holders = [path for path in generation.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]
    assert {path.stat().st_mode & 0o777 for path in holders} == {0o600}


FINDER = """import importlib.machinery, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.machinery.PathFinder.find_spec(name, [{!r}]) if name == "editable" else None
sys.meta_path.append(Finder)
"""
ORIGINS = """import importlib.util, sys
specs = map(importlib.util.find_spec, ["locked", "early", "stray", "developed", "editable"])
print(*(spec and __import__(spec.name).origin for spec in specs), "usercustomize" in sys.modules)
"""


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, "locked locked None None None False"),
        ({"PYTHONNOUSERSITE": ""}, "user user user user user True"),
    ],
)
def test_a_bare_python_takes_nothing_from_the_users_site_unless_asked(tmp_path, variables, expected):
    generation, home = environment(tmp_path), tmp_path / "home"
    files(generation / SITE, dict.fromkeys(["locked.py", "early.py"], "origin = 'locked'"))
    files(home, dict.fromkeys(["project/developed.py", "other/editable.py"], "origin = 'user'"))
    user = dict.fromkeys(["locked.py", "early.py", "stray.py", "usercustomize.py"], "origin = 'user'")
    user |= {"finder.py": FINDER.format(f"{home}/other"), "mine.pth": f"{home}/project\nimport finder, early\n"}
    files(home / ".local" / SITE, user)
    assert python(generation, home, ORIGINS, **variables) == expected
