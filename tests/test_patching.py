import os

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common import patching
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from support import files

PATCH = """Some words first.
--- /dev/null
+++ b/pkg/new.py
@@ -0,0 +1 @@
+made = True
--- a/pkg/old.py
+++ b/pkg/old.py
@@ -1,3 +1,3 @@
 def work():
-    return 16
+    return 32

"""
CODE = "def work():\n    return 16\n\n"


def test_a_moved_hunk_applies_once_and_spares_hard_links(tmp_path):
    files(tmp_path, {"pkg/old.py": f"import os\n{CODE}limit = 16\n"})
    os.link(tmp_path / "pkg/old.py", tmp_path / "cached.py")
    for _ in range(2):
        patching.apply(PATCH, tmp_path)
    assert (tmp_path / "pkg/old.py").read_text() == "import os\ndef work():\n    return 32\n\nlimit = 16\n"
    assert (tmp_path / "pkg/new.py").read_text() == "made = True\n"
    assert "32" not in (tmp_path / "cached.py").read_text()


@pytest.mark.parametrize(
    ("code", "cause"),
    [(CODE.replace("16", "160"), "not there"), (CODE * 2, "there 2 times"), (f"async {CODE}", "not there")],
)
def test_a_misfit_fails_and_changes_nothing(tmp_path, code, cause):
    files(tmp_path, {"pkg/old.py": code})
    with pytest.raises(HostError, match=f"does not fit pkg/old.py.*{cause}"):
        patching.apply(PATCH, tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.glob("pkg/*")] == [("old.py", code)]


def test_an_optional_patch_passes_over_code_without_the_fault(tmp_path):
    files(tmp_path, {"pkg/old.py": "mended = True\n"})
    patching.apply(PATCH[PATCH.index("--- a/") :], tmp_path, optional=True)
    assert (tmp_path / "pkg/old.py").read_text() == "mended = True\n"


@pytest.mark.parametrize(
    ("patch", "cause"),
    [("words", "no hunk"), (PATCH.replace("b/pkg/new", "b/../new"), "below the package"), (PATCH[:-20], "cut short")],
)
def test_a_bad_patch(tmp_path, patch, cause):
    with pytest.raises(HostError, match=cause):
        patching.apply(patch, tmp_path)
