import hashlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.module_utils.envs import convergence
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch import download
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch.delivery import Delivery
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.activation import write_activation
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.store import Store
from support import QuietHandler, files, host, plan, serve

AWKWARD = 'it\'s "$(touch ran)" `touch ran` {{ x }} 显卡\nline'
SPEC = convergence.Spec("pytorch", plan(host("T4"))["stacks"]["pytorch"], {"request": {"python": "3.12"}}, None, {})
TORCH = "lib/python3.12/site-packages/torch-2.dist-info"


class TestActivation:
    @pytest.fixture
    def environment(self, tmp_path):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
        write_activation(tmp_path, f"3.{sys.version_info.minor}", {"NOTE": AWKWARD, "KEPT": "inner"})
        return tmp_path

    @pytest.mark.parametrize("shell", ["sh", "bash"])
    def test_variables_are_text_and_deactivate_restores_all(self, environment, shell):
        show = 'printf "%s|" "$NOTE" "$KEPT" "$(command -v python)"'
        script = f"set -eu; . ./bin/activate; . ./bin/activate; {show}; deactivate; env"
        outer = {"PATH": "/usr/bin:/bin", "KEPT": "outer"}
        output = subprocess.check_output([shell, "-c", script], cwd=environment, env=outer, text=True)
        *inside, after = output.split("|")
        assert inside == [AWKWARD, "inner", f"{environment}/bin/python"]
        assert {line for line in after.splitlines() if not line.startswith(("PWD", "SHLVL", "_="))} == {
            "PATH=/usr/bin:/bin",
            "KEPT=outer",
        }
        assert not (environment / "ran").exists()

    def test_a_bare_python_has_them_too_unless_they_are_set(self, environment):
        command = [environment / "bin/python", "-c", "import json, os; print(json.dumps(dict(os.environ)))"]
        seen = json.loads(subprocess.check_output(command, env={"KEPT": "mine"}))
        assert (seen["NOTE"], seen["KEPT"]) == (AWKWARD, "mine")


class TestGenerations:
    """With the installers replaced; Molecule runs the real ones."""

    @pytest.fixture
    def store(self, tmp_path, monkeypatch):
        def build(self, _variables, patch, _install):
            files(self.path, {"bin/python": "", "bin/activate": "", f"{TORCH}/METADATA": ""})
            if patch == "misfit":
                raise HostError("does not fit")

        monkeypatch.setattr(convergence.Builder, "build", build)
        return Store(str(tmp_path / "prefix"))

    @staticmethod
    def converge(store, spec=SPEC, check_mode=False):
        changed, generation = convergence.converge(store, spec, Delivery(), check_mode)
        return changed, generation and generation.name

    def test_check_mode_makes_nothing(self, store):
        assert self.converge(store, check_mode=True) == (True, None)
        assert not store.root.exists()

    def test_a_change_builds_beside_and_going_back_reuses(self, store):
        specs = [SPEC, SPEC, replace(SPEC, patch="other"), SPEC]
        assert [self.converge(store, spec) for spec in specs] == [(True, "1"), (False, "1"), (True, "2"), (True, "1")]

    def test_a_failed_build_leaves_the_live_one(self, store):
        self.converge(store)
        with pytest.raises(HostError):
            self.converge(store, replace(SPEC, patch="misfit"))
        assert store.live("pytorch").name == "1"
        assert not (store.root / "generations/pytorch/2").exists()

    def test_what_a_killed_run_left_is_cleared(self, store):
        folder = files(store.root / "generations/pytorch", {"1/half": ""})
        (folder / ".building").symlink_to("1")
        assert self.converge(store) == (True, "1")
        assert not (folder / "1/half").exists()

    def test_an_added_package_is_tolerated_and_a_replaced_one_is_not(self, store):
        self.converge(store)
        torch = store.link("pytorch") / TORCH
        torch.with_name("mine-1.dist-info").mkdir()
        assert self.converge(store) == (False, "1")
        torch.rename(torch.with_name("torch-3.dist-info"))
        assert self.converge(store) == (True, "2")

    def test_a_folder_of_someone_elses_is_left_alone(self, store):
        files(store.link("pytorch"), {"thesis.tex": "years"})
        with pytest.raises(HostError, match="not made by gpufleet"):
            self.converge(store)
        assert (store.link("pytorch") / "thesis.tex").read_text() == "years"

    @pytest.mark.parametrize("prefix", ["relative", "/with space", "/$(x)", "/it's"])
    def test_an_unusable_prefix_is_refused_by_name(self, prefix):
        with pytest.raises(HostError, match="gpufleet_prefix"):
            Store(prefix)


class TestDownloads:
    SHA256 = hashlib.sha256(b"whole").hexdigest()

    @pytest.fixture(autouse=True)
    def no_pauses(self, monkeypatch):
        monkeypatch.setattr(download, "_PAUSES", (0, 0))

    def test_a_busy_server_is_retried_and_a_damaged_cache_refilled(self, tmp_path):
        replies = [503, 429]

        class Busy(QuietHandler):
            def do_GET(self):
                return self.send_error(replies.pop()) if replies else super().do_GET()

        with serve(files(tmp_path / "web", {"a.conda": "whole"}), Busy) as url:
            download.fetch(f"{url}/a.conda", self.SHA256, tmp_path).write_text("damaged")
            assert download.fetch(f"{url}/a.conda", self.SHA256, tmp_path).read_text() == "whole"

    def test_wrong_bytes_are_never_kept_and_credentials_never_shown(self, tmp_path):
        with (
            serve(files(tmp_path / "web", {"a.conda": "other"})) as url,
            pytest.raises(HostError, match="SHA-256") as caught,
        ):
            download.fetch(f"{url}/a.conda".replace("//", "//admin:secret@"), self.SHA256, tmp_path / "cache")
        assert "secret" not in str(caught.value)
        assert [path.name for path in tmp_path.glob("cache/*/*")] == [".lock"]

    def test_the_next_source_is_tried_before_any_pause(self, tmp_path, monkeypatch):
        monkeypatch.setattr(download.time, "sleep", pytest.fail)
        with serve(files(tmp_path, {"wrong/a": "other", "right/a": "whole"})) as url:
            urls = [f"{url}/{name}/a" for name in ("absent", "wrong", "right")]
            assert download.fetch(urls, self.SHA256, tmp_path).read_text() == "whole"

    def test_a_url_cannot_name_a_file_outside_the_cache(self):
        assert [download.file_name(f"http://a/{name}") for name in ("..%2F..%2Fb", "..", "b?c=/d")] == [
            "b",
            "file",
            "b",
        ]

    @staticmethod
    def thin_line(sent, bytes_each_time=1):
        """A server that drops every connection early."""

        class Thin(QuietHandler):
            def do_GET(self):
                start = int(self.headers.get("Range", "bytes=0-")[6:-1])
                if start >= len(b"whole"):
                    return self.send_error(416)
                self.send_response(206 if start else 200)
                self.send_header("Content-Length", len(b"whole") - start)
                self.end_headers()
                sent.append(b"whole"[start:][:bytes_each_time])
                return self.wfile.write(sent[-1])

        return Thin

    def test_a_dropped_download_goes_on_and_no_byte_crosses_twice(self, tmp_path):
        with serve(tmp_path, self.thin_line(sent := [])) as url:
            assert download.fetch(f"{url}/a", self.SHA256, tmp_path).read_text() == "whole"
        assert sent == [b"w", b"h", b"o", b"l", b"e"]

    def test_a_server_that_never_sends_a_byte_is_given_up(self, tmp_path):
        with serve(tmp_path, self.thin_line([], 0)) as url, pytest.raises(HostError, match="5 bytes early"):
            download.fetch(f"{url}/a", self.SHA256, tmp_path)

    @pytest.mark.parametrize(
        ("left", "expected"), [("who", [b"le"]), ("whole", []), ("bad", [b"le", b"whole"]), ("too long", [b"whole"])]
    )
    def test_what_a_killed_run_left_is_used_if_it_is_right(self, tmp_path, left, expected):
        files(tmp_path, {f"{self.SHA256}/.partial": left})
        with serve(tmp_path, self.thin_line(sent := [], 5)) as url:
            assert download.fetch(f"{url}/a", self.SHA256, tmp_path).read_text() == "whole"
        assert sent == expected

    def test_a_server_without_ranges_starts_again(self, tmp_path):
        with serve(files(tmp_path, {"a": "whole", f"{self.SHA256}/.partial": "who"})) as url:
            assert download.fetch(f"{url}/a", self.SHA256, tmp_path).read_text() == "whole"

    def test_of_many_who_want_a_file_one_downloads(self, tmp_path):
        with serve(tmp_path, self.thin_line(sent := [], 5)) as url, ThreadPoolExecutor(8) as pool:
            paths = set(pool.map(lambda _: download.fetch(f"{url}/a", self.SHA256, tmp_path), range(8)))
        assert (len(paths), sent) == (1, [b"whole"])
