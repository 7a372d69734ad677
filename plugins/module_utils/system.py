"""Reading files and running commands on a host that may be in any state."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import IO, Iterator, Mapping, NamedTuple, Sequence

from .secret_variables import without_values

_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_TURNS: list[int] = []  # the descriptors of `turn`


class HostError(Exception):
    """An operation on the host failed. The message names the cause and the way out."""


class Result(NamedTuple):
    code: int | None  # None: it ran out of time
    output: str

    def tail(self, lines: int = 15) -> str:
        return "\n".join(self.output.strip().splitlines()[-lines:])


def read(path: Path) -> str:
    """A file's text, or nothing when it is missing or unreadable."""
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""


def write(path: Path, text: str, mode: int = 0o644) -> None:
    """Replace a file in one step, which a power cut cannot leave half done. Other hard links keep the old content."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "w", encoding="utf-8", newline="") as file:
            file.write(text)
        os.chmod(temporary, mode)
        put_in_place(Path(temporary), path)
    except BaseException:
        os.unlink(temporary)
        raise


def put_in_place(file: Path, target: Path) -> None:
    """Give a file its final name once its content is on the disk. File systems store names long before content."""
    sync(file)
    os.replace(file, target)


def sync(path: Path) -> None:
    """Put one file, or the names in one folder, on the disk."""
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some network file systems cannot do it for a folder
            raise
    finally:
        os.close(handle)


@contextlib.contextmanager
def held(path: Path, shared: bool = False) -> Iterator[IO[bytes]]:
    """A file that one process at a time has open, or any number that share it. The kernel frees a dead holder's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab+") as file:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield file


@contextlib.contextmanager
def turn(path: Path) -> Iterator[None]:
    """As `held`. If this process is killed, the installers that it started keep the file until they have ended."""
    with held(path) as file:
        _TURNS.append(file.fileno())
        try:
            yield
        finally:
            _TURNS.remove(file.fileno())
            fcntl.flock(file, fcntl.LOCK_UN)  # a daemon that an installer has left must not keep it


def outlive_connection() -> None:
    """Without pipelining a module has a terminal, and would be hung up with it."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)


def flush(folder: Path) -> None:
    """Put all of its file system on the disk, so that a power cut cannot leave a link to empty files."""
    import ctypes

    handle = os.open(folder, os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(handle) != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
    finally:
        os.close(handle)


def discard(folder: Path) -> None:
    """Remove a folder so that it is never half there under its own name. What an interrupted removal left goes too."""
    bin_ = folder.with_name(".removed")
    shutil.rmtree(bin_, ignore_errors=True)
    shutil.rmtree(folder.rename(bin_))


def proxy_variables() -> list[str]:
    return [name for name in os.environ if re.fullmatch(r"(?i)(https?|no)_proxy", name)]


def memory_mib(root: Path) -> dict[str, int]:
    """By the names of /proc/meminfo."""
    return {key: int(size) >> 10 for key, size in re.findall(r"(\w+): +(\d+) kB", read(root / "proc/meminfo"))}


def path_with_sbin() -> str:
    return os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])


def run(
    command: Sequence[str | Path],
    timeout: float | None = None,
    env: Mapping[str, str] | None = None,
    cwd: str | Path | None = None,
) -> Result:
    """Run a command and return its output, with standard error mixed in.

    A process stuck inside the NVIDIA driver ignores SIGKILL and never closes its pipes. So output
    goes to a file, and after a timeout the process is killed and left behind, not waited for.
    """
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                [str(part) for part in command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=env,
                cwd=cwd,
                start_new_session=timeout is not None,
                pass_fds=_TURNS if timeout is None else (),  # what may hang must not keep the next run waiting
            )
        except OSError as error:
            return Result(127, f"{command[0]}: {error.strerror}")
        code: int | None
        try:
            code = process.wait(timeout)
        except subprocess.TimeoutExpired:
            code = None
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGKILL)
                process.wait(1)
        output.seek(0)
        return Result(code, output.read().decode("utf-8", "replace"))


def redact(text: str) -> str:
    """Hide the credentials of any URL in the text, and the values of this process's secret variables."""
    return without_values(_LOGIN.sub("****@", text), os.environ)


def without_credentials(url: str) -> str:
    return _LOGIN.sub("", url)


def clean_environment() -> dict[str, str]:
    """This process's variables, less those that would point another Python at foreign packages."""
    return {
        name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV")
    }


def must(
    what: str, command: Sequence[str | Path], env: Mapping[str, str] | None = None, cwd: str | Path | None = None
) -> str:
    """The output of a command that has to succeed. `what` completes "cannot ..."."""
    result = run(command, env=env, cwd=cwd)
    if result.code != 0:
        raise HostError(redact(f"cannot {what}:\n{result.tail()}"))
    return result.output


def ensure(path: Path, text: str) -> bool:
    """Write a file unless it has this text already. Whether it was written."""
    changed = read(path) != text.strip()
    if changed:
        write(path, text)
    return changed
