"""Accounts with another login shell, a start-up file that prints, or no room. The scenario `systems` has real ones."""

import re
import subprocess

import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.common.errors import HostError
from ansible_collections.gpufleet.stack.plugins.module_utils.fetch.download import sha256_of
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import LockError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.delivery import wheel_cache
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs import login

GIB = 1 << 20


def sh(command, **environment):
    return subprocess.check_output(["/bin/sh", "-c", command], env={"PATH": "/usr/bin:/bin", **environment}).decode()


def account(shell="/bin/bash", before="", home=GIB, tmp=GIB, var_tmp=GIB, shm=GIB):
    rooms = [f"home {home} /home/my lab", f"tmp {tmp} /tmp", f"spare {var_tmp} /var/tmp", f"spare {shm} /dev/shm"]
    lines = [before, "gpufleet-begin", f"gpufleet-shell {shell}", *(f"gpufleet-room {room}" for room in rooms)]
    return login.read_account("\n".join(lines) + "\n")


@pytest.mark.parametrize(
    "text", ["plain", "pass!word", "a\nb", "ends\n\n", "\n", r"C:\\new\'s\0101\c", "it's $(x) `y` 100%! 显卡", "!1", ""]
)
def test_a_word_reaches_sh_unchanged_with_nothing_that_csh_or_fish_would_read(text):
    word = login.quote(text)
    assert sh(f"printf %s {word}") == text
    assert not re.search(r"[\n!]|\\[\\']", word)


def test_the_survey_reads_a_real_account(tmp_path):
    (tmp_path / ".ansible").mkdir()
    command = f"printf 'Welcome, no newline'; {login.one_line(login.SURVEY)}"
    found = login.read_account(sh(command, HOME=str(tmp_path), SHELL="/bin/tcsh", TMPDIR=str(tmp_path / "gone")))
    assert (found.shell, found.prints, found.home.path) == ("/bin/tcsh", True, f"{tmp_path}/.ansible")
    assert (found.home.free_kib > 0, found.tmp.free_kib) == (True, 0)


@pytest.mark.parametrize(
    ("odd", "expected"),
    [
        ({}, {}),
        ({"shell": "/usr/bin/zsh", "tmp": ""}, {}),
        ({"shell": "/bin/tcsh"}, {"shell_type": login.SHELL_PLUGIN}),
        ({"shell": "/usr/local/bin/fish"}, {"shell_type": login.SHELL_PLUGIN}),
        ({"before": "Hello"}, {"shell_type": login.SHELL_PLUGIN, "ssh_transfer_method": "piped"}),
        ({"tmp": 64}, {"shell_type": login.SHELL_PLUGIN, "gpufleet_tmpdir": "/var/tmp"}),
        ({"tmp": 0, "var_tmp": 0}, {"shell_type": login.SHELL_PLUGIN, "gpufleet_tmpdir": "/home/my lab"}),
        ({"home": 0}, {"remote_tmp": "/var/tmp"}),
        ({"home": 9000, "tmp": 9000, "var_tmp": 9000, "shm": 9000}, {}),
    ],
)
def test_an_account_gets_only_the_variables_that_it_needs(odd, expected):
    assert login.connection_variables(account(**odd)) == {f"ansible_{name}": value for name, value in expected.items()}


def test_no_room_anywhere_names_the_folders():
    with pytest.raises(HostError, match="/tmp, /var/tmp, /home/my lab, /dev/shm are full or read-only"):
        login.connection_variables(account(home=0, tmp=64, var_tmp=0, shm=100))


def test_a_start_up_file_that_ends_the_shell_is_named():
    with pytest.raises(HostError, match=r"~/\.bashrc.*The host said: Use the login node"):
        login.read_account("Use the login node\n")


def test_a_fetched_wheel_loses_what_a_start_up_file_printed_and_nothing_else(tmp_path):
    wheel, content = tmp_path / "apex-0.1-py3-none-any.whl", b"PK\x03\x04one PK\x03\x04two"
    wheel.write_bytes(content)
    sha256 = sha256_of(wheel)
    wheel.write_bytes(b"Welcome\n" + content)
    wheel_cache.keep(wheel, sha256)
    assert wheel.read_bytes() == content
    wheel.write_bytes(content[:-1])
    with pytest.raises(LockError, match="damaged"):
        wheel_cache.keep(wheel, sha256)
