"""Find or make the lock of a planned stack or toolkit."""

import json
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import TypeVar, cast

from ...module_utils.common.formats import digest
from ...module_utils.common.schema import CondaLock, Lock, LockRequest, StackPlan
from ...module_utils.fetch.credentials import with_login
from ...module_utils.prefix import micromamba
from ..common.errors import LockError, NoSolutionError
from ..inputs.mirrors import Network
from .resolvers import conda as resolver_conda
from .resolvers import extensions, nvidia_redist, pypi
from .store import LockStore

_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Locker:
    store: LockStore
    network: Network = field(default_factory=Network)
    check_mode: bool = False
    refresh: bool = False  # ask the indexes again, whatever uv remembers of them
    once: Callable[[str, Callable[[], Lock]], Lock] = lambda _, resolve: resolve()  # one answer in a run, by name

    @property
    def sources(self) -> dict[str, str | None]:
        return self.network.sources

    def path(self, stack: StackPlan) -> Path:
        if "lock" in stack:
            return Path(stack["lock"]["path"])
        return self.store.lock_path(stack["stack"], stack["pins"], stack["install"]["lock_request"])

    def stack(self, stack: StackPlan) -> tuple[Lock | None, bool]:
        """Return the lock, and whether this call made it or would."""
        resolve = partial(self.resolve, stack["install"]["lock_request"], stack.get("fit", {}).get("versions"))
        return self.store.ensure_lock(self.path(stack), resolve, self.check_mode)

    def steady(self, label: str, inputs: object, fresh: Callable[[], _Answer]) -> _Answer:
        """Return the answer that this host first got to these inputs, until `gpufleet lock --upgrade`."""
        kept = self.recalled(label, inputs)
        if kept is not None:
            return cast(_Answer, kept)
        value = fresh()
        if self.store.host and not self.check_mode:
            self.store.amend("held", {_part(label, inputs): self.store.hold(value)})
        return value

    def recalled(self, label: str, inputs: object) -> object:
        """Return what `steady` holds for these inputs, or None."""
        if not self.store.host:
            return None
        return self.store.held(self.store.record(self.store.host).get("held", {}).get(_part(label, inputs)))

    def resolve(self, request: LockRequest, prefer: Mapping[str, str] | None = None) -> Lock:
        with ThreadPoolExecutor(1) as pool:
            conda = pool.submit(self._conda, request)
            wheels = self.once(self._name(request, prefer), partial(self.wheels, request, prefer))
            return {"request": request, "conda": conda.result(), **wheels}

    def wheels(self, request: LockRequest, prefer: Mapping[str, str] | None = None) -> Lock:
        """Resolve the Python packages, and the sources of the extensions. Versions in `prefer` stay if they can."""
        pytorch = self.network.mirrors("pytorch")[: None if request["torch_variant"] else 1]
        resolve = partial(pypi.resolve, refresh=self.refresh, prefer=prefer)
        whole, fixed = request, Lock()
        if "extensions" in request:
            sources, needed = self.from_pypi(partial(extensions.resolve, request))
            whole = {**request, "requirements": [*request["requirements"], *needed]}
            fixed = {"extensions": sources}
        return {**_from_first(partial(resolve, whole), product(self.network.mirrors("pypi"), pytorch)), **fixed}

    def keep_for_the_lock(self, request: LockRequest, resolved: Lock) -> None:
        """Spare the lock of this request a second resolution, if it prefers these very versions."""
        self.once(self._name(request, {row["name"]: row["version"] for row in resolved["wheels"]}), lambda: resolved)

    def _name(self, request: LockRequest, prefer: Mapping[str, str] | None) -> str:
        return f"wheels-{digest([request, prefer, self.sources])}"

    def from_pypi(self, ask: Callable[[str], _Answer]) -> _Answer:
        """Ask each mirror of PyPI in turn."""
        return _from_first(ask, product(self.network.mirrors("pypi")))

    def from_pytorch(self, ask: Callable[[str], _Answer]) -> _Answer:
        return _from_first(ask, product(self.network.mirrors("pytorch")))

    def from_conda(self, ask: Callable[[str], _Answer]) -> _Answer:
        return _from_first(ask, product(self.network.mirrors("conda")))

    def move(self, stack: StackPlan, old: Lock, prefer: Mapping[str, str]) -> None:
        """Lock a stack anew, changing no more of its old lock than the versions that `prefer` lacks."""
        request = stack["install"]["lock_request"]
        is_same = all(old["request"][key] == request[key] for key in ("conda", "glibc"))
        lock: Lock = {**old, "request": request, "conda": old["conda"] if is_same else self._conda(request)}
        if old["git"] and request["git"] and request["git"]["package"] in prefer:
            request = {**request, "git": old["git"]}
        lock.update(self.wheels(request, stack.get("fit", {}).get("versions", prefer)))
        self.store.replace_lock(self.store.own_lock(self.path(stack).name).name, json.dumps(lock, indent=1))

    def _conda(self, request: LockRequest) -> CondaLock:
        return self.from_conda(partial(resolver_conda.resolve, request))

    def python(self, machine: str) -> CondaLock:
        """Return the conda packages of a Python that runs on any system."""
        request: LockRequest = {"machine": machine, "glibc": "2.17", "conda": ["python=3.12"], "redist": None}
        return micromamba.part_of(self.tools("python", request)[0])

    def tools(self, name: str, request: LockRequest) -> tuple[Lock | None, bool]:
        """Find or make a lock of conda packages and NVIDIA's archives alone."""

        def resolve() -> Lock:
            nvidia, redist = product(self.network.mirrors("nvidia")), request["redist"]
            return {
                "request": request,
                "conda": self._conda(request) if request["conda"] else None,
                "redist": _from_first(partial(nvidia_redist.resolve, redist), nvidia) if redist else [],
            }

        return self.store.ensure_lock(
            self.store.folder / "locks" / f"{name}-{digest(request)}.json", resolve, self.check_mode
        )


def _part(label: str, inputs: object) -> str:
    return f"{label} {digest(inputs)}"


def _from_first(resolve: Callable[..., _Answer], mirrors: Iterable[tuple[str, ...]]) -> _Answer:
    errors = []
    for urls in mirrors:
        try:
            return resolve(*map(with_login, urls))
        except LockError as error:
            errors.append(error)
    kind = NoSolutionError if any(isinstance(error, NoSolutionError) for error in errors) else LockError
    raise kind("\nAnd from the next mirror: ".join(dict.fromkeys(map(str, errors))))
