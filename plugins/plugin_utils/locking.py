"""Find or make the lock of a planned stack or toolkit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from ..module_utils.access import with_login
from ..module_utils.formats import digest
from . import resolve_conda, resolve_redist, resolve_wheels
from .errors import LockError
from .lock_store import LockStore
from .network import Network

Lock = dict[str, Any] | None  # None: in check mode, there is none yet
_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Locker:
    store: LockStore
    network: Network = field(default_factory=Network)
    check_mode: bool = False
    refresh: bool = False  # ask the indexes again, whatever uv remembers of them

    @property
    def sources(self) -> dict[str, Any]:
        return self.network.sources

    def path(self, stack: Mapping[str, Any]) -> Path:
        if "lock" in stack:
            return Path(stack["lock"]["path"])
        return self.store.lock_path(stack["stack"], stack["pins"], stack["install"]["lock_request"])

    def stack(self, stack: Mapping[str, Any]) -> tuple[Lock, bool]:
        """The lock, and whether this call made it or would."""
        request = stack["install"]["lock_request"]
        return self.store.ensure_lock(self.path(stack), lambda: self.resolve(request), self.check_mode)

    def steady(self, label: str, inputs: object, fresh: Callable[[], _Answer]) -> _Answer:
        """The answer that this host first got to these inputs, until `gpufleet lock --upgrade`."""
        kept: _Answer | None = self.recalled(label, inputs)
        if kept is not None:
            return kept
        value = fresh()
        if self.store.host and not self.check_mode:
            self.store.amend("held", {_part(label, inputs): self.store.hold(value)})
        return value

    def recalled(self, label: str, inputs: object) -> Any:
        """Return what `steady` holds for these inputs, or None."""
        if not self.store.host:
            return None
        return self.store.held(self.store.record(self.store.host).get("held", {}).get(_part(label, inputs)))

    def resolve(self, request: Mapping[str, Any]) -> dict[str, Any]:
        pytorch = self.network.mirrors("pytorch")[: None if request["torch_variant"] else 1]
        resolve = partial(resolve_wheels.resolve, refresh=self.refresh)
        wheels = _from_first(resolve, request, product(self.network.mirrors("pypi"), pytorch))
        return {"request": request, "conda": self._conda(request), **wheels}

    def _conda(self, request: Mapping[str, Any]) -> dict[str, Any]:
        return _from_first(resolve_conda.resolve, request, product(self.network.mirrors("conda")))

    def python(self, machine: str) -> Mapping[str, Any]:
        """The conda packages of a Python that runs on any system."""
        request = {"machine": machine, "glibc": "2.17", "conda": ["python=3.12"], "redist": None}
        conda: Mapping[str, Any] = (self.tools("python", request)[0] or {})["conda"]
        return conda

    def tools(self, name: str, request: Mapping[str, Any]) -> tuple[Lock, bool]:
        """The same for conda packages and NVIDIA's archives alone."""

        def resolve() -> dict[str, Any]:
            nvidia = product(self.network.mirrors("nvidia"))
            return {
                "request": request,
                "conda": self._conda(request) if request["conda"] else None,
                "redist": _from_first(resolve_redist.resolve, request["redist"], nvidia) if request["redist"] else [],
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
