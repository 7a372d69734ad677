"""Ansible's way into the toolkit and cuDNN plans, and their locks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from ..module_utils.formats import digest
from ..plugin_utils import catalogue
from ..plugin_utils.errors import InputError, NotBundledError
from ..plugin_utils.toolkit_plan import TOOLKIT_SOURCES, foreign_toolkits, plan_cudnn, plan_toolkit
from ._controller import ControllerAction, Values, host_of

_CUDNN_SOURCES = ("auto", "redist", "archive", "packages")
_HELD = ("name", "version", "gcc", "packages", "lock_request")


class ActionModule(ControllerAction):
    OPTIONS: ClassVar[Values] = {
        "facts": {"type": "dict", "required": True},
        "gpus": {"type": "list", "elements": "str"},
        "version": {"type": "str", "required": True},
        "cuda": {"type": "str"},
        "source": {"type": "str", "default": "auto"},
        "libraries": {"type": "bool", "default": True},
        "runfiles": {"type": "list", "elements": "dict", "default": []},
        "archive": {"type": "str"},
        "archive_sha256": {"type": "str"},
        "lock": {"type": "bool", "default": True},
        "conda_channel": {"type": "str"},
        "nvidia_url": {"type": "str"},
        "lock_dir": {"type": "path"},
    }

    def work(self, options: Values, variables: Values) -> Values:
        host, valid = host_of(options, variables), _CUDNN_SOURCES if options["cuda"] else TOOLKIT_SOURCES
        if options["source"] not in valid:
            raise InputError(f"unknown source {options['source']!r}; use one of {', '.join(valid)}")
        options["nvidia_url"], locker = self.network.mirrors("nvidia")[0], self.locker(options["lock_dir"])

        def planned(found: Sequence[Mapping[str, str]]) -> tuple[Values, Values | None, bool]:
            facts = catalogue.load()
            plan = plan_cudnn(host, options, facts) if options["cuda"] else plan_toolkit(host, found, options, facts)
            if options["lock"]:
                asked = [options[key] for key in ("version", "cuda", "source", "libraries")]
                place = [plan["source"], plan.get("home"), bool(plan["file"]) and digest(plan["file"])]
                inputs = [asked, place, host.capabilities, host.glibc, host.machine, host.os]
                label = f"cuDNN for CUDA {options['cuda']}" if options["cuda"] else plan["name"]
                plan |= locker.steady(label, inputs, lambda: {key: plan[key] for key in _HELD if key in plan})
            wanted = plan["lock_request"] and options["lock"]
            return plan, *(locker.tools(plan["name"], plan["lock_request"]) if wanted else (None, False))

        try:
            plan, lock, changed = planned(foreign_toolkits(options["facts"]))
        except NotBundledError:  # the bundle was made without knowing of the host's own toolkit
            plan, lock, changed = planned([])
        for warning in plan["warnings"]:
            self._display.warning(f"{host.name}: {warning}")
        return {"changed": changed, "plan": plan, "lock": lock, "sources": locker.sources}
