"""Work out how to run commands through an account with an unusual shell, start-up file, home or /tmp.

SSH hands each command to the account's login shell, which reads it before /bin/sh does.
"""

import re
import shlex
from dataclasses import dataclass
from pathlib import PurePosixPath

from ...module_utils.common.errors import HostError

SHELL_PLUGIN = "gpufleet.stack.portable_sh"
DEFAULT_REMOTE_TMP = "~/.ansible/tmp"

# Even inside single quotes, csh ends a command at a newline and expands `!`, and fish interprets backslashes.
_UNPORTABLE = re.compile(r"[\n!\\]")
_UNUSUAL_SHELLS = ("csh", "bsd-csh", "tcsh", "fish")
_AMPLE_KIB = 256 * 1024
_LEAST_KIB = 4 * 1024  # a module is unpacked into the temporary folder before it runs

SURVEY = """echo; echo gpufleet-begin; echo "gpufleet-shell $SHELL"
room() {
    if [ -d "$2" ] && [ -w "$2" ]; then free=$(df -Pk "$2" | { read -r _; read -r _ _ _ kib _; echo "$kib"; })
    else free=0; fi
    echo "gpufleet-room $1 $free $2"
}
for sent in "$HOME/.ansible/tmp" "$HOME/.ansible" "$HOME"; do [ ! -e "$sent" ] || break; done
room home "$sent"; room tmp "${TMPDIR:-/tmp}"; room spare /var/tmp; room spare /dev/shm
"""


@dataclass(frozen=True)
class Folder:
    path: str
    free_kib: int  # 0 where the account cannot write

    @property
    def is_ample(self) -> bool:
        return self.free_kib >= _AMPLE_KIB


@dataclass(frozen=True)
class Account:
    shell: str
    prints: bool  # whether a start-up file writes to standard output
    home: Folder
    tmp: Folder
    spares: tuple[Folder, ...]


def quote(text: str) -> str:
    """Quote a word for /bin/sh so that it survives any login shell on its way there."""
    if not _UNPORTABLE.search(text):
        return shlex.quote(text)
    body = text.rstrip("\n")
    escaped = _UNPORTABLE.sub(lambda found: f"\\0{ord(found[0]):03o}", body)
    word = f'"$(printf %b {shlex.quote(escaped)})"'
    if body == text:
        return word
    # $(...) drops newlines at the end. The shell's own $IFS is a space, a tab and a newline.
    return word + '"${IFS#??}"' * (len(text) - len(body))


def one_line(script: str) -> str:
    """Turn a script into a command that survives any login shell."""
    return f"eval {quote(script.strip())}"


def read_account(output: str) -> Account:
    """Read what SURVEY printed."""
    before, begun, rest = output.replace("\r\n", "\n").partition("\ngpufleet-begin\n")
    shell = re.search(r"^gpufleet-shell (.*)$", rest, re.MULTILINE)
    if not (begun and shell):
        raise HostError(
            "the login shell ended without running the command. Make its start-up file (~/.bashrc, ~/.cshrc) call "
            f"`exit` or start another shell only in a terminal. The host said: {output.strip()[-500:] or 'nothing'}"
        )
    folders: dict[str, list[Folder]] = {}
    for kind, free, path in re.findall(r"^gpufleet-room (\w+) (\S*) (.*)$", rest, re.MULTILINE):
        # A folder that `df` cannot measure is used as it always was.
        folders.setdefault(kind, []).append(Folder(path, int(free) if free.isdigit() else _AMPLE_KIB))
    return Account(shell[1], bool(before), folders["home"][0], folders["tmp"][0], tuple(folders["spare"]))


def connection_variables(account: Account) -> dict[str, str]:
    """Choose the Ansible variables that this account needs. An ordinary account needs none."""
    variables = {}
    if account.prints or PurePosixPath(account.shell).name in _UNUSUAL_SHELLS:
        variables["ansible_shell_type"] = SHELL_PLUGIN
    if account.prints:  # sftp takes the text for a packet and fails, and older scp waits for ever
        variables["ansible_ssh_transfer_method"] = "piped"

    # /dev/shm is memory, so the home comes before it.
    tmp = _with_room([account.tmp, account.spares[0], account.home, *account.spares[1:]])
    if tmp != account.tmp:
        variables["ansible_shell_type"] = SHELL_PLUGIN
        variables["ansible_gpufleet_tmpdir"] = tmp.path
    inbox = _with_room([account.home, account.spares[0], account.tmp, *account.spares[1:]])
    if inbox != account.home:
        variables["ansible_remote_tmp"] = inbox.path
    return variables


def _with_room(folders: list[Folder]) -> Folder:
    """Choose the first folder that has ample room, or else the one with most."""
    for folder in folders:
        if folder.is_ample:
            return folder
    roomiest = max(folders, key=lambda folder: folder.free_kib)
    if roomiest.free_kib < _LEAST_KIB:
        names = ", ".join(folder.path for folder in folders)
        raise HostError(
            f"no folder has room for Ansible's temporary files: {names} are full or read-only. "
            "Free some space in one of them, or set TMPDIR in the account's start-up file to a folder with room"
        )
    return roomiest
