"""Find a Python that Ansible accepts on a host, or bring one. The host needs only a shell."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from shlex import join, quote
from typing import ClassVar

from ansible import constants
from ansible.release import __version__

from ..module_utils import conda_prefix, trust
from ..module_utils.access import SYSTEM_CA_BUNDLES
from ..module_utils.env_store import DEFAULT_PREFIX, usable_prefix
from ..module_utils.system import HostError, write
from ..plugin_utils.catalogue import MACHINES
from ..plugin_utils.fleet_cache import Cache, Need
from ._controller import Values
from ._delivery import DeliveringAction

# Each release of ansible-core from 2.20 on is taken to drop one more; a Python that is too new does no harm.
_OLDEST = max(8, int(__version__.split(".")[1]) - 11)
_SCRATCH = "~/.ansible/tmp/gpufleet"
_FIND = """echo "gpufleet-home $HOME"; echo "gpufleet-machine $(uname -m)"; echo "gpufleet-user $(id -u)"
for name in {names}; do
    path=$(command -v "$name") || continue
    "$path" -c 'import sys; sys.exit(sys.version_info < (3, {oldest}))' && echo "gpufleet-found $path" && break
    echo gpufleet-old 1
done
for own in {own}; do
    if [ -f "$own/python/gpufleet-ready" ]; then echo "gpufleet-own $own/python/bin/python"; break; fi
done"""
_WAYS = """echo "gpufleet-sudoer ${{SUDO_UID-}}"; sed 's/^/gpufleet-trusted /' {trusted} 2>/dev/null
for path in {path} "$(readlink -m {path})"; do
    echo "gpufleet-target $path"
    while stat -c 'gpufleet-place %u %g %f %n' "$path" 2>/dev/null; [ "$path" != / ]; do path=$(dirname "$path"); done
done"""
_INSTALL = """set -e; umask go-w; cd {stage}; chmod u+x micromamba; mkdir -p {root}
exec 9>>{root}/.python-lock; ! command -v flock >/dev/null || flock 9  # other hosts may share the folder
[ ! -f {root}/python/gpufleet-ready ] || exit 0
if [ -e {root}/python ] && [ ! -f {root}/.python-begun ]; then
    echo "{root}/python was not made by gpufleet, and is left alone; move it"; exit 1
fi
: >{root}/.python-begun; rm -rf {root}/python
HOME=$PWD ./micromamba {create} --always-copy --root-prefix "$PWD/root" --prefix {root}/python --file list.txt
for bundle in {bundles}; do [ ! -f "$bundle" ] || cat "$bundle" >>{root}/python/ssl/cacert.pem; done
chmod -R go-w {root}/python; {root}/python/bin/python -c 'import ssl'; : >{root}/python/gpufleet-ready"""


class ActionModule(DeliveringAction):
    _supports_async = False
    OPTIONS: ClassVar[Values] = {
        "prefix": {"type": "str", "default": DEFAULT_PREFIX},
        "scratch": {"type": "bool", "default": False},
        "conda_channel": {"type": "str"},
        "lock_dir": {"type": "path"},
        "cache_dir": {"type": "path"},
    }

    def work(self, options: Values, variables: Values) -> Values:
        if options["cache_dir"] and not self.cache.offline:
            self.cache = Cache(Path(options["cache_dir"]))
        if self.packing:
            self.pack_all(self._needs(self.probed()["machine"], options))
            return {"interpreter": None}
        scratch = options["scratch"] or self._task.check_mode
        folders = [options["prefix"], *[_SCRATCH] * scratch]
        names = constants.config.get_config_value("INTERPRETER_PYTHON_FALLBACK", variables=variables)
        own = " ".join('"$HOME"' + quote(path[1:]) if path.startswith("~/") else quote(path) for path in folders)
        output = self._shell("look for Python", _FIND.format(names=join(names), oldest=_OLDEST, own=own))
        said = dict(re.findall(r"^gpufleet-(\w+) (.*?)\r?$", output, re.MULTILINE))
        if "found" in said:  # Ansible would stop at the first that exists, so it is told when that one is too old
            return {"interpreter": _plain(said["found"]) if "old" in said else None}
        if "own" in said:
            self._require_trust(Path(said["own"]).parent, said)
            return {"interpreter": _plain(said["own"])}
        if said.get("machine") not in MACHINES:
            raise HostError(
                f"this host has no Python 3.{_OLDEST}, and gpufleet has none for its processor; install one"
            )
        root = usable_prefix(re.sub(r"^~(?=/|$)", lambda _: said["home"], folders[-1]))
        self._require_trust(root, said)
        self._install(root, self._needs(said["machine"], options))
        return {"changed": not scratch, "interpreter": f"{root}/python/bin/python"}

    def _require_trust(self, path: Path, said: dict[str, str]) -> None:
        """What `trust.require` does, before there is a Python to do it."""
        if said.get("user") != "0":
            return
        output = self._shell(f"look at {path}", _WAYS.format(path=quote(_plain(str(path))), trusted=trust.TRUSTED))
        sudoer, trusted, targets, rows = (
            re.findall(rf"^gpufleet-{kind} (.*?)\r?$", output, re.MULTILINE)
            for kind in ("sudoer", "trusted", "target", "place")
        )
        fields = (row.split(" ", 3) for row in rows)
        places = [trust.Place(name, int(owner), int(group), int(mode, 16)) for owner, group, mode, name in fields]
        trust.judge(places, targets, "".join(sudoer), trusted)

    def _needs(self, machine: str, options: Values) -> list[Need]:
        return self.needs.of_conda(self.locker(options["lock_dir"], check_mode=False).python(machine))

    def _install(self, root: Path, needs: list[Need]) -> None:
        """The controller downloads and checks the packages, so the host needs no curl, tar or network."""
        installer, *packages = self.cache.obtain_all(needs)
        stage = (self._connection._shell.tmpdir or self._make_tmp_path()).rstrip("/")
        with tempfile.TemporaryDirectory() as folder:
            micromamba, listing = conda_prefix.installer_of(installer), Path(folder, "list.txt")
            write(listing, "@EXPLICIT\n" + "".join(f"file://{stage}/{path.name}\n" for path in packages))
            files = [micromamba, listing, *packages]
            for path in files:
                self._transfer_file(str(path), f"{stage}/{path.name}")
        self._fixup_perms2([stage, *(f"{stage}/{path.name}" for path in files)])
        words = {"stage": quote(stage), "create": join(conda_prefix.CREATE), "bundles": join(SYSTEM_CA_BUNDLES)}
        self._shell(f"install Python in {root}", _INSTALL.format(root=root, **words))

    def _shell(self, what: str, script: str) -> str:
        result = self._low_level_execute_command(script)
        if result["rc"] != 0:
            raise HostError(f"cannot {what}: {(result['stdout'] + result['stderr']).strip()[-1500:]}")
        return str(result["stdout"])


def _plain(path: str) -> str:
    """Ansible puts the interpreter into a shell command unquoted."""
    if not re.fullmatch(r"/[\w./+@,=~-]+", path):
        raise HostError(f"the host's Python has an unusual path, {path!r}; set ansible_python_interpreter")
    return path
