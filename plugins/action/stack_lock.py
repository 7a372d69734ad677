"""Ansible's way into the lock store and the resolvers."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from ..plugin_utils import catalogue
from ..plugin_utils.errors import LockError
from ..plugin_utils.lock_store import LockStore
from ._controller import ControllerAction, Values


class ActionModule(ControllerAction):
    OPTIONS: ClassVar[Values] = {
        "name": {"type": "str", "required": True},
        "stack": {"type": "dict", "required": True},
        "conda_channel": {"type": "str", "default": "conda-forge"},
        "pypi_index": {"type": "str"},
        "pytorch_index": {"type": "str"},
    }

    def work(self, options: Values, variables: Values) -> Values:
        from ..plugin_utils import resolve_conda, resolve_wheels  # their libraries may be missing

        stack, channel = options["stack"], options["conda_channel"]
        request, path = stack["install"]["lock_request"], Path(stack["lock"]["path"])
        pypi, pytorch = options["pypi_index"], options["pytorch_index"] or catalogue.load().pytorch_index
        patch = _patch(stack["install"]["patch"], variables.get("inventory_dir"))
        store = LockStore(path.parents[1])

        def resolve() -> Values:
            wheels = resolve_wheels.resolve(request, pypi, pytorch)
            return {"request": request, "conda": resolve_conda.resolve(request, channel), **wheels}

        lock, changed = store.ensure_lock(path, resolve, self._task.check_mode)
        if not self._task.check_mode:
            store.remember(variables["inventory_hostname"], options["name"], stack["lock"]["key"], stack["pins"])
        sources = {"conda": resolve_conda.channel_url(channel), "pypi": pypi, "pytorch": pytorch}
        return {"changed": changed, "lock": lock, "path": str(path), "patch": patch, "sources": sources}


def _patch(name: str | None, inventory_dir: str | None) -> str | None:
    """The user's file, relative to the inventory, or else one of the catalogue's."""
    if name is None:
        return None
    own = Path(inventory_dir or ".") / Path(name).expanduser()
    try:
        return (own if own.exists() else catalogue.DATA / "patches" / name).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError):
        raise LockError(
            f"cannot read the patch {own}; give a UTF-8 file, absolute or relative to the inventory"
        ) from None
