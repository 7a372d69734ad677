"""Get a compiled wheel onto a host by the cheapest way: the controller's cache, a prebuilt one, or a compile."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, cast

from ..module_utils.common.errors import HostError
from ..module_utils.common.formats import digest
from ..module_utils.common.schema import LockedFile, LockRequest, Values
from ..module_utils.prefix.store import DEFAULT_PREFIX
from ..plugin_utils.action.delivery import DeliveringAction
from ..plugin_utils.catalogue import loader
from ..plugin_utils.common.errors import InputError
from ..plugin_utils.delivery import artifacts, wheel_cache
from ..plugin_utils.delivery.cache import Artifact
from ..plugin_utils.inputs.request import git_url


class ActionModule(DeliveringAction):
    _supports_async = False
    OPTIONS: ClassVar[Values] = {
        "name": {"type": "str", "required": True},
        "env": {"type": "str", "required": True},
        "stack": {"type": "dict", "required": True},
        "state": {"type": "str", "default": "present", "choices": ["present", "absent"]},
        "source": {"type": "dict", "default": {}},
        "modules": {"type": "list", "elements": "str", "default": []},
        "switches": {"type": "list", "elements": "dict", "default": []},
        "variables": {"type": "dict", "default": {}},
        "includes": {"type": "list", "elements": "str", "default": []},
        "pypi_index": {"type": "str"},
        "patch": {"type": "str"},
        "prebuilt": {"type": "list", "elements": "dict", "default": []},
        "compile": {"type": "bool", "default": True},
        "in_place": {"type": "bool", "default": True},
        "jobs": {"type": "int", "default": 0},
        "mib_per_job": {"type": "int", "default": 4096},
        "cache_dir": {"type": "path"},
        "prefix": {"type": "str", "default": DEFAULT_PREFIX},
    }

    def work(self, options: Values, variables: Values) -> Values:
        self._shared = {key: options[key] for key in ("name", "env", "modules", "prefix")}
        result = self._on_host("remove") if options["state"] == "absent" else self._provide(options)
        return {"needs_generation": False, **result}

    def _provide(self, options: Values) -> Values:
        target = wheel_cache.target(options["stack"], loader.load())
        recipe = {key: options[key] for key in ("switches", "variables", "patch")} | {"source": self._source(options)}
        recipe |= {"includes": options["includes"]} if options["includes"] else {}
        identity = recipe["source"].get("commit") or recipe["source"].get("sha256") or recipe["source"]
        self._shared["key"] = key = f"{options['name']}-{digest([{**recipe, 'source': identity}, target])}"
        status = self._on_host("status")
        replaces = status.pop("replaces", False)
        if not self.packing and (not status["changed"] or self._task.check_mode):
            return {**status, "origin": None, "needs_compile": False}
        if replaces and not options["in_place"]:
            return {"key": key, "origin": None, "needs_compile": False, "needs_generation": True}
        for wheel in (wheel for wheel in options["prebuilt"] if wheel_cache.name_fits(wheel["location"], target)):
            result = self._on_host("install", artifacts.of_files(wheel), wheel=wheel)
            if result.get("misfit"):
                self._display.warning(f"{wheel['location'].rpartition('/')[2]} is passed over: {result['misfit']}")
            elif not self.packing:  # only a host can tell whether it fits, so a bundle gets the source too
                return {**result, "origin": "prebuilt", "needs_compile": False}
        own = self.cache.root / "wheels"
        with wheel_cache.entry(own if self.cache.offline else Path(options["cache_dir"] or own), key) as folder:
            cached = wheel_cache.cached(folder)
            if not cached and not options["compile"]:
                return {"key": key, "origin": None, "needs_compile": True}
            if not cached:
                how = {"jobs": options["jobs"], "mib_per_job": options["mib_per_job"]}
                return self._compile(recipe | how, options["stack"], folder)
        if self.packing:
            for path in () if self.draft else (cached[0], folder / "sha256"):
                self.pack(f"wheels/{key}/{path.name}", path)
            return {"needs_compile": False}
        return self._install_cached(*cached)

    def _source(self, options: Values) -> Values:
        """A git source with its tag or branch locked to a commit, or another kind as it is."""
        source = options["source"]
        if set(source) in ({"location", "sha256"}, {"package", "version", "sha256"}, {"setup", "release"}):
            return dict(source)
        if set(source) != {"git", "commit"}:
            raise InputError(
                "`source` must have `git` and `commit`, `location` and `sha256`, or `package`, `version` and `sha256`"
            )
        request = {"git": git_url(str(source["git"])), "commit": str(source["commit"])}
        store = self.locker_of(options["stack"]).store
        lock, _ = store.ensure_lock(
            store.folder / "locks" / f"{options['name']}-{digest(request)}.json",
            lambda: {
                "request": cast(LockRequest, request),
                "commit": wheel_cache.resolve_commit(request["git"], request["commit"]),
            },
            self._task.check_mode,
        )
        return {**request, "commit": lock["commit"]} if lock else request

    def _compile(self, recipe: Values, stack: Values, folder: Path) -> Values:
        source = recipe["source"]
        wanted = [artifacts.of_git(source["git"], source["commit"])] if "git" in source else []
        wanted += artifacts.of_files(source) if "location" in source else []
        if "package" in source:
            row: LockedFile = {
                "version": source["version"],
                "sha256": source["sha256"],
                "name": source["package"],
                "index": "pypi",
                "file": f"the source of {source['package']}",
            }
            wanted += self.needs.of_index([row], stack["install"]["lock_request"])
        result = self._on_host("compile", wanted, recipe=recipe)
        if "wheel" not in result:  # it went into a bundle, or another host of a shared prefix has installed it
            return {**result, "origin": None, "needs_compile": False}
        if not re.fullmatch(r"\w[\w.+!-]*\.whl", name := os.path.basename(result["wheel"])):
            raise HostError(f"the host calls its wheel {name!r}, so it is not fetched; look into that host")
        wheel = folder / name
        self._connection.fetch_file(result["wheel"], str(wheel))
        wheel_cache.keep(wheel, result["sha256"])
        return {**result, "origin": "compiled", "needs_compile": False}

    def _install_cached(self, wheel: Path, sha256: str) -> Values:
        shell = self._connection._shell
        remote = shell.join_path(shell.tmpdir or self._make_tmp_path(), wheel.name)
        self._transfer_file(str(wheel), remote)
        self._fixup_perms2((shell.tmpdir, remote), execute=False)
        result = self._on_host("install", wheel={"location": remote, "sha256": sha256})
        if result.get("misfit"):
            raise HostError(f"the cached {wheel} does not fit: {result['misfit']}; delete it to compile again")
        return {**result, "origin": "cache", "needs_compile": False}

    def _on_host(self, step: str, wanted: Sequence[Artifact] = (), **more: object) -> Values:
        result = self.deliver("cuda_wheel", {**self._shared, "step": step, **more}, wanted)
        if result.get("failed"):
            raise HostError(str(result.get("msg")))
        return result
