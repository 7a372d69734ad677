"""PyTorch's index answers only if its files can be had too, and its torch counts towards the room that is needed."""

import base64

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch.delivery import Delivery
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix import disk_space
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix.store import Store
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.package_index import index_answers
from stand_ins import publish
from support import QuietHandler, files, host, serve
from torch_index import request_for, sources_in


class Forbidding(QuietHandler):
    def do_GET(self):
        self.send_error(403)


class ShowingANotice(QuietHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"<html>This site is blocked.</html>")


class AskingForALogin(QuietHandler):
    def do_GET(self):
        if self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:secret').decode()}":
            super().do_GET()
        else:
            self.send_error(401)


@pytest.mark.parametrize(("handler", "answers"), [(QuietHandler, True), (Forbidding, False), (ShowingANotice, False)])
def test_the_index_answers_only_if_the_server_of_its_files_does(tmp_path, handler, answers):
    with sources_in(tmp_path, files_handler=handler) as sources:
        sources.on_index("cpu", "torch", "2.6.0+cpu")
        assert index_answers(sources.pytorch) == answers


def test_a_mirror_may_lack_the_newest_file_but_not_all(tmp_path):
    with sources_in(tmp_path) as sources:
        older, newest = (sources.on_index("cpu", "torch", version) for version in ("2.6.0+cpu", "2.7.0+cpu"))
        newest.unlink()
        assert index_answers(sources.pytorch)
        older.unlink()
        assert not index_answers(sources.pytorch)


def test_a_wheels_metadata_is_asked_for_in_place_of_the_wheel(tmp_path):
    link = '<a href="/whl/cpu/torch-2.6.0%2Bcpu-py3-none-any.whl#sha256=00" data-core-metadata="sha256=00">torch</a>'
    metadata = "whl/cpu/torch-2.6.0+cpu-py3-none-any.whl.metadata"
    with serve(files(tmp_path, {"whl/cpu/torch/index.html": link, metadata: "Metadata-Version: 2.1\n"})) as url:
        assert index_answers(f"{url}/whl")


def test_a_mirror_with_a_login_or_in_a_folder_answers(tmp_path):
    publish(tmp_path / "cpu", "torch", "2.6.0+cpu")
    assert index_answers(tmp_path.as_uri())
    with serve(tmp_path, AskingForALogin) as url:
        assert index_answers(url.replace("//", "//me:secret@"))
        assert not index_answers(url)


def test_torch_from_the_index_needs_room_though_no_size_is_given(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_NO_CACHE", "1")
    monkeypatch.setattr(disk_space, "free_mib", lambda _: 500)
    with sources_in(tmp_path) as sources:
        sources.on_index("cu118", "torch", "2.6.0+cu118")
        sources.on_index("cpu", "torch", "2.6.0+cpu")
        cuda, cpu = (sources.lock(request_for(each, torch="2.6.0")) for each in (host("P40", driver="535"), host()))
    disk_space.require(Store(str(tmp_path)), cpu, Delivery())
    with pytest.raises(HostError, match=r"needs at least 0\.7 GB"):
        disk_space.require(Store(str(tmp_path)), cuda, Delivery())
