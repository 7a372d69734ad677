"""What the action plugins that run on the controller share. Not a plugin, and not public."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase

from ..module_utils import access
from ..module_utils.formats import digest
from ..module_utils.system import HostError, held, read, redact
from ..plugin_utils import bundle, catalogue, drafts, network, own_stacks
from ..plugin_utils.catalogue import Catalogue
from ..plugin_utils.controller_folders import default_cache, default_locks
from ..plugin_utils.errors import InputError, LockError
from ..plugin_utils.fleet_cache import Cache
from ..plugin_utils.host import Host, declare, from_facts
from ..plugin_utils.lock_store import LockStore
from . import _input

if TYPE_CHECKING:
    from ..plugin_utils.locking import Locker

Values = dict[str, Any]
_WITH_URLS = ("runfile", "runfiles", "archive", "installers", "cann_installers", "prebuilt", "source", "location")
_PAUSES = (1, 2, 4, 8, 15, 30, 60)  # seconds between attempts to reach a host again

# Ansible imports a plugin once and forks for each host and task, so what is read here is read once.
catalogue.load()
catalogue.table("drivers")

# Ansible wakes a thousand times a second while hosts build, and only an ansible.cfg can change that. The command must
# leave the user's ansible.cfg in force, so it asks for the change here, in Ansible's main process.
if "_GPUFLEET_POLL_INTERVAL" in os.environ:
    constants.DEFAULT_INTERNAL_POLL_INTERVAL = float(os.environ["_GPUFLEET_POLL_INTERVAL"])


class ControllerAction(ActionBase):
    """Checks the options, calls `work` with the network settings in effect, and turns errors into one-line failures."""

    _requires_connection = False
    OPTIONS: ClassVar[Values]

    def run(self, tmp: None = None, task_vars: Values | None = None) -> Values:
        super().run(tmp, task_vars)
        self.variables = variables = task_vars or {}
        try:
            _input.warn_of_misspelt(self, variables)
            _input.check_variables(self, variables)
            self._task.args.update(_input.typed_arguments(self, getattr(self, "OPTIONS", {})))
            options = self.options()
            options |= {key: _without_logins(options[key]) for key in _WITH_URLS if key in options}
            given = {name: options.get(name) or self.setting(f"gpufleet_{name}") for name in network.SETTINGS}
            self.network = network.parse(given, variables.get("inventory_dir"))
            _share_logins()
            self.packing = self.setting("__gpufleet_packing")  # the folder of `gpufleet bundle`; no host is contacted
            self.draft = self.setting("__gpufleet_draft")  # that of `gpufleet lock`, which also downloads nothing
            self.cache = self._cache()
            with access.using(self.network.settings):
                return {"changed": False, **self.work(options, variables)}
        except InputError as error:
            return {"failed": True, "invalid": True, "msg": redact(str(error))}
        except (LockError, HostError) as error:
            return {"failed": True, "msg": redact(str(error))}
        except OSError as error:
            return {"failed": True, "msg": redact(f"on the controller: {error}; check gpufleet_cache_dir and its room")}
        except ModuleNotFoundError as error:
            install = f"{sys.executable} -m pip install -r {catalogue.COLLECTION / 'requirements.txt'}"
            return {"failed": True, "msg": f"the controller lacks the Python package {error.name}; run `{install}`"}
        finally:
            if self._requires_connection and not self._task.async_val:
                self._remove_tmp_path(self._connection._shell.tmpdir)

    def options(self) -> Values:
        options: Values = self.validate_argument_spec(self.OPTIONS)[1]
        return options

    def work(self, options: Values, variables: Values) -> Values:
        raise NotImplementedError

    def setting(self, name: str) -> Any:
        """One of the host's variables. Settings with logins are read here, so that they are in no task's arguments."""
        if name not in self.variables:
            return None
        return _input.typed_setting(self, name, self._templar.template(self.variables[name]))

    def path(self, text: str) -> Path:
        return Path(self.variables.get("inventory_dir") or ".", Path(text).expanduser()).absolute()

    def _cache(self) -> Cache:
        root = self.path(self.setting("gpufleet_cache_dir") or str(default_cache()))
        if (file := self.setting("gpufleet_bundle")) and not (self.packing or self.draft):
            return Cache(bundle.opened(self.path(file), root, self.setting("gpufleet_bundle_sha256")), offline=True)
        return Cache(root)

    def store(self, folder: str | Path | None = None) -> LockStore:
        beside_inventory = self.variables.get("inventory_dir") and Path(self.variables["inventory_dir"], ".gpufleet")
        host = self.variables["inventory_hostname"]
        store = LockStore(
            folder or beside_inventory or default_locks(), host, self.cache.offline, self.pack if self.packing else None
        )
        if self.draft:
            return drafts.stand_in(Path(self.draft), store.folder, host, bool(self.setting("__gpufleet_upgrade")))
        if self.cache.offline:
            bundled = LockStore(self.cache.root, host, offline=True)
            if self._task.check_mode:
                return bundled
            once(f"adopted-{digest([host, str(store.folder), str(bundled.folder)])}", lambda: store.adopt(bundled))
        return store

    def locker(self, folder: str | Path | None = None, check_mode: bool | None = None) -> Locker:
        from ..plugin_utils.locking import Locker  # its libraries may be missing

        check_mode = self._task.check_mode if check_mode is None else check_mode
        return Locker(self.store(folder), self.network, check_mode, bool(self.setting("__gpufleet_upgrade")))

    def locker_of(self, stack: Values, check_mode: bool | None = None) -> Locker:
        """That of the folder in which a plan has its lock."""
        folder = Path(stack["lock"]["path"]).parents[1] if "lock" in stack else self.setting("gpufleet_lock_dir")
        return self.locker(folder, check_mode)

    def pack(self, name: str, path: Path) -> None:
        """Have a file put into the bundle that is being made."""
        with held(Path(self.packing, "files")) as listing:
            listing.write(json.dumps([name, str(path)]).encode() + b"\n")


def reconnecting(action: ActionBase, work: Callable[[], Values]) -> tuple[Values, bool]:
    """The result of work that may be repeated, and whether it was.

    A module goes on when its connection drops. The next call waits for its turn on the host, and finds the work done.
    """
    for attempt, pause in enumerate(_PAUSES):
        try:
            return work(), bool(attempt)
        except AnsibleConnectionFailure as error:
            if re.search(r"Permission denied|Host key verification failed", str(error)):
                raise
            action._display.warning(f"{action._play_context.remote_addr}: the connection dropped; trying again")
            time.sleep(pause)
    return work(), True


def once(name: str, answer: Callable[[], Any]) -> Any:
    """One answer for all hosts of a run, each of which has a process of its own."""
    with held(of_run(name)) as memo:
        memo.seek(0)
        if not (text := memo.read()):
            memo.write(text := json.dumps(answer()).encode())
    return json.loads(text)


def of_run(name: str) -> Path:
    """A file that only this user can read, and that goes when the run ends."""
    return Path(constants.DEFAULT_LOCAL_TMP, f"gpufleet-{name}")


def _without_logins(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_logins(item) if key in _WITH_URLS else item for key, item in value.items()}
    if isinstance(value, list):
        return [_without_logins(item) for item in value]
    return access.without_login(value) if isinstance(value, str) else value


def _share_logins() -> None:
    """A task returns URLs without their logins, and a later task must still be able to use them."""
    known = dict(json.loads(line) for line in read(of_run("logins")).splitlines())
    if new := [json.dumps(pair) + "\n" for pair in access.LOGINS.items() if pair[0] not in known]:
        with held(of_run("logins")) as memo:
            memo.write("".join(new).encode())
    access.LOGINS.update({**known, **access.LOGINS})


def host_of(options: Values, variables: Values) -> Host:
    probed = from_facts(variables["inventory_hostname"], options["facts"])
    return declare(probed, catalogue.load(), options["gpus"], options.get("driver"))


def catalogue_of(stack_files: Iterable[str], variables: Values) -> Catalogue:
    """Load the catalogue with the user's stacks: those beside the inventory, those it names, and --stack-file.

    A --stack-file takes the place of a file of the same name that the inventory names.
    """
    folder = variables.get("inventory_dir")
    added = [Path(file) for file in variables.get("__gpufleet_stack_files", ())]
    named = [Path(folder or ".") / Path(file).expanduser() for file in stack_files]
    kept = [path for path in named if path.stem not in [file.stem for file in added]]
    return own_stacks.load([*own_stacks.beside(folder), *kept, *added])
