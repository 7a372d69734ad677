"""Find or make the lock of a planned stack or toolkit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import TypeVar, cast

from ...module_utils.common.formats import digest
from ...module_utils.common.schema import CondaLock, Lock, LockRequest, StackPlan
from ...module_utils.fetch.credentials import with_login
from ...module_utils.prefix import micromamba
from ..common.errors import LockError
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

    @property
    def sources(self) -> dict[str, str | None]:
        return self.network.sources

    def path(self, stack: StackPlan) -> Path:
        if "lock" in stack:
            return Path(stack["lock"]["path"])
        return self.store.lock_path(stack["stack"], stack["pins"], stack["install"]["lock_request"])

    def stack(self, stack: StackPlan) -> tuple[Lock | None, bool]:
        """Return the lock, and whether this call made it or would."""
        request = stack["install"]["lock_request"]
        return self.store.ensure_lock(self.path(stack), lambda: self.resolve(request), self.check_mode)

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

    def resolve(self, request: LockRequest) -> Lock:
        pytorch = self.network.mirrors("pytorch")[: None if request["torch_variant"] else 1]
        resolve = partial(pypi.resolve, refresh=self.refresh)
        whole, fixed = request, Lock()
        if "extensions" in request:
            sources, needed = _from_first(extensions.resolve, request, product(self.network.mirrors("pypi")))
            whole = {**request, "requirements": [*request["requirements"], *needed]}
            fixed = {"extensions": sources}
        wheels = _from_first(resolve, whole, product(self.network.mirrors("pypi"), pytorch))
        return {"request": request, "conda": self._conda(request), **wheels, **fixed}

    def _conda(self, request: LockRequest) -> CondaLock:
        return _from_first(resolver_conda.resolve, request, product(self.network.mirrors("conda")))

    def python(self, machine: str) -> CondaLock:
        """Return the conda packages of a Python that runs on any system."""
        request: LockRequest = {"machine": machine, "glibc": "2.17", "conda": ["python=3.12"], "redist": None}
        return micromamba.part_of(self.tools("python", request)[0])

    def tools(self, name: str, request: LockRequest) -> tuple[Lock | None, bool]:
        """Find or make a lock of conda packages and NVIDIA's archives alone."""

        def resolve() -> Lock:
            nvidia = product(self.network.mirrors("nvidia"))
            return {
                "request": request,
                "conda": self._conda(request) if request["conda"] else None,
                "redist": _from_first(nvidia_redist.resolve, request["redist"], nvidia) if request["redist"] else [],
            }

        return self.store.ensure_lock(
            self.store.folder / "locks" / f"{name}-{digest(request)}.json", resolve, self.check_mode
        )


def _part(label: str, inputs: object) -> str:
    return f"{label} {digest(inputs)}"


def _from_first(resolve: Callable[..., _Answer], request: object, mirrors: Iterable[tuple[str, ...]]) -> _Answer:
    errors = []
    for urls in mirrors:
        try:
            return resolve(request, *map(with_login, urls))
        except LockError as error:
            errors.append(str(error))
    raise LockError("\nAnd from the next mirror: ".join(dict.fromkeys(errors)))
