"""What apt and dnf are told. The scenario `offline` runs the real apt; no test host has dnf."""

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch import credentials
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch.delivery import Delivery
from ansible_collections.gpufleet.stack.plugins.module_utils.packages.mirrors import RepoConfig
from support import files

SITES = ["https://mirror.example.org", ""]


@pytest.fixture
def view(tmp_path, monkeypatch):
    monkeypatch.setattr(credentials, "LOGINS", {SITES[0]: "me:a%2Fb"})
    return RepoConfig(tmp_path, tmp_path / "view", Delivery({"apt": SITES, "dnf": SITES}), [])


def test_only_the_distributions_own_servers_are_replaced_and_the_hosts_files_stay(view, tmp_path):
    text = "deb http://security.ubuntu.com/ubuntu/ jammy-security main\ndeb https://other.example.org/ubuntu jammy main"
    files(tmp_path, {"etc/apt/sources.list": text})
    assert f"{view.folder}/parts" in view.apt_config().read_text()
    assert (view.folder / "parts/host-sources.list").read_text().split()[1::4] == [
        f"mirror+file:{view.folder}/ubuntu",
        "https://other.example.org/ubuntu",
    ]
    assert (view.folder / "ubuntu").read_text().split()[::2] == [
        f"{SITES[0]}/ubuntu",
        "http://security.ubuntu.com/ubuntu/",
    ]
    assert "machine mirror.example.org login me password a/b" in (view.folder / "auth.conf").read_text()
    assert (tmp_path / "etc/apt/sources.list").read_text() == text


def test_dnf_gets_the_mirrors_in_order_with_their_login(view, tmp_path):
    rocky = "[baseos]\nmirrorlist=https://list.example.org\n#baseurl=http://dl.rockylinux.org/$contentdir/9/BaseOS/\n"
    epel = "[epel]\n#baseurl=https://download.example/pub/epel/9/\nmetalink=https://list.example.org\n"
    files(tmp_path, {"etc/yum.repos.d/a.repo": f"{rocky}gpgcheck=1\n{epel}[own]\nbaseurl=https://own.example.org\n"})
    assert view.rpm_options()[0] == f"--setopt=reposdir={view.folder}/repos"
    assert [line for line in (view.folder / "repos/a.repo").read_text().splitlines() if line[0] not in "#["] == [
        "gpgcheck=1",
        "baseurl=https://me:a%2Fb@mirror.example.org/rocky/9/BaseOS/ http://dl.rockylinux.org/$contentdir/9/BaseOS/",
        "baseurl=https://me:a%2Fb@mirror.example.org/epel/9/",
        "baseurl=https://own.example.org",
    ]
