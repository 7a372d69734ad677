"""The controller's side of delivery: run a module, and send what it lacks over Ansible's own connection."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path

from ...module_utils.common.errors import HostError
from ...module_utils.common.formats import digest
from ...module_utils.common.locking import file_lock
from ...module_utils.common.schema import Values
from ...module_utils.fetch import download
from ..common.errors import InputError, unknown
from ..delivery.cache import DOWNLOADS, Artifact
from ..delivery.offline_repo import OfflineRepoBuilder
from .base import ControllerAction, reconnecting, run_temp_file

_WAYS = ("auto", "controller", "direct")
_BATCH = 1 << 30  # what may wait in the host's temporary folder


class DeliveringAction(ControllerAction):
    _requires_connection = True
    _supports_async = True

    @property
    def way(self) -> str:
        way = str(self.setting("gpufleet_delivery") or "auto")
        if way not in _WAYS:
            raise unknown("gpufleet_delivery", way, _WAYS)
        return "controller" if self.cache.offline else way

    def packer(self) -> OfflineRepoBuilder | None:
        """Return the builder of system packages, if one is needed.

        Unless the controller is to bring everything, a host gets system packages from its own repositories.
        """
        return self.offline_repo_builder() if self.way == "controller" else None

    def deliver(self, module: str, arguments: Values, needs: Sequence[Artifact]) -> Values:
        """Run a module, and return its result."""
        result, repeated = reconnecting(self, lambda: self._deliver(module, arguments, needs))
        # The call whose answer was lost may have done the work.
        return {**result, "changed": True} if repeated and needs and not self._task.check_mode else result

    def _deliver(self, module: str, arguments: Values, needs: Sequence[Artifact]) -> Values:
        way, wanted = self.way, {need.key: need for need in needs}
        mirrors = self._mirrors(arguments.get("sources") or {})
        supply: Values = {"access": self.network.access, "mirrors": mirrors, "environment": self._installer_variables()}
        detached = bool(self._task.async_val)  # nobody would be there to send it files
        if detached and way == "controller":
            raise InputError("files cannot be delivered to a task with `async`; leave that out")
        own = {} if detached else {key: need for key, need in wanted.items() if need.only_here}
        if own:
            supply["only_delivered"] = list(own)
        if way == "direct" or detached or (way == "auto" and self._connection.transport == "local"):
            wanted = own
        elif way == "auto" and len(self.variables["groups"]["all"]) == 1:  # nothing to share, so no detour
            supply["unless_answers"] = [f"{url}/noarch/repodata.json" for url in mirrors["conda"]]

        def call(incoming: Mapping[str, str]) -> Values:
            supply.update(incoming=incoming, needs={key: self.cache.sha256(need) for key, need in wanted.items()})
            given = {**arguments, "supply": json.dumps(supply)}
            result: Values = self._execute_module(
                f"gpufleet.stack.{module}", given, task_vars=self.variables, wrap_async=detached
            )
            return result

        result, sent = call({}), Counter[str]()
        with ExitStack() as stack:
            if result.get("lacking") and result["shared"]:  # of the hosts of one prefix, one is served
                stack.enter_context(file_lock(run_temp_file(f"prefix-{digest(result['shared'])}")))
                result = call({})
            pool = ThreadPoolExecutor(DOWNLOADS)
            stack.callback(pool.shutdown, cancel_futures=True)
            coming: dict[str, Future[Path]] = {}
            while lacking := result.get("lacking"):
                if not set(lacking) <= set(wanted):
                    raise HostError("the host asks for a file that is not in its lock, and is sent none; look into it")
                supply.pop("unless_answers", None)
                try:
                    ready = self._as_they_come([wanted[key] for key in lacking], coming, sent, pool)
                    incoming = self._send(ready, sent)
                except (HostError, OSError) as error:
                    if way == "controller" or wanted is own:
                        raise
                    self._display.warning(f"the hosts download for themselves, since the controller failed: {error}")
                    for download_under_way in coming.values():
                        download_under_way.cancel()
                    coming.clear()
                    wanted, incoming = own, {}
                result = call(incoming)
        return result

    def _installer_variables(self) -> dict[str, str]:
        """Return gpufleet_install_environment, and over it the `environment` of the task and its play.

        Ansible writes `environment` on a command line, where every user of the host can read it. So the roles do not
        use it, and these variables travel with the module's arguments.
        """
        given = self.setting("gpufleet_install_environment") or {}
        if not isinstance(given, Mapping):
            raise InputError("gpufleet_install_environment must be a mapping of names to values")
        of_task: Values = {}
        self._compute_environment_string(of_task)
        variables = {str(name): str(value) for name, value in {**given, **of_task}.items()}
        if any(not name or "=" in name or "\0" in name + value for name, value in variables.items()):
            raise InputError("a name in gpufleet_install_environment is empty or holds `=`; write NAME: value")
        return variables

    def _mirrors(self, sources: Mapping[str, str | None]) -> dict[str, list[str]]:
        """List the mirrors of each kind. A module may be given other sources than the variables name."""
        kinds = {*self.network.chosen, "conda", "pytorch", "nvidia"}
        mirrors = {kind: self.network.mirrors(kind) for kind in kinds}
        return mirrors | {kind: [url] for kind, url in sources.items() if url and url not in mirrors.get(kind, ())}

    def _as_they_come(
        self, needs: Sequence[Artifact], coming: dict[str, Future[Path]], sent: Counter[str], pool: ThreadPoolExecutor
    ) -> Iterator[tuple[Artifact, Path]]:
        for need in needs:
            if sent[need.key] > 2:
                raise HostError(
                    f"sent {need.label} three times, and it arrived damaged; check the disks and the network"
                )
            if sent[need.key] and need.key not in coming:
                download.distrust(str(self.cache.sha256(need)), self.cache.downloads)
            if need.key not in coming:
                coming[need.key] = pool.submit(self.cache.obtain, need)
        by_future = {coming[need.key]: need for need in needs}
        for future in as_completed(by_future):
            del coming[by_future[future].key]
            yield by_future[future], future.result()

    def _send(self, ready: Iterator[tuple[Artifact, Path]], sent: Counter[str]) -> dict[str, str]:
        """Send one batch, and return the SHA-256 of each file by its path on the host."""
        shell, incoming, size = self._connection._shell, {}, 0
        folder = shell.tmpdir or self._make_tmp_path()
        for need, path in ready:
            sent[need.key] += 1
            remote = shell.join_path(folder, f"{sent.total()}-{path.name}")
            self._transfer_file(str(path), remote)
            incoming[remote] = path.parent.name
            if (size := size + path.stat().st_size) > _BATCH:
                break
        if self._connection.become:
            self._fixup_perms2([folder, *incoming], execute=False)
        return incoming


class ModuleAction(DeliveringAction):
    """An action that passes its options on to the module of the same name, which checks them."""

    def options(self) -> Values:
        return dict(self._task.args)
