"""Ansible's way into the solver."""

from __future__ import annotations

from dataclasses import replace
from typing import ClassVar

from ..module_utils.formats import digest
from ..module_utils.system import read
from ..plugin_utils import ascend, catalogue, overrides, plan_secrets, plan_text
from ..plugin_utils.errors import InputError
from ..plugin_utils.planner import index_answers, plan_host
from ..plugin_utils.request import parse_sources, parse_stacks
from ._controller import ControllerAction, Values, catalogue_of, host_of, of_run, once


class ActionModule(ControllerAction):
    OPTIONS: ClassVar[Values] = {
        "facts": {"type": "dict", "required": True},
        "stacks": {"type": "raw"},
        "include": {"type": "list", "elements": "str", "default": []},
        "stack_files": {"type": "list", "elements": "str", "default": []},
        "cann_installers": {"type": "list", "elements": "dict", "default": []},
        "pins": {"type": "dict"},
        "gpus": {"type": "list", "elements": "str"},
        "driver": {"type": "str"},
        "driver_plan": {"type": "dict"},
        "installed": {"type": "dict", "default": {}},
        "sources": {"type": "raw", "default": list(catalogue.SOURCES)},
        "pytorch_index": {"type": "str"},
        "lock_dir": {"type": "path"},
        "hide_secrets": {"type": "bool", "default": False},
    }

    def work(self, options: Values, variables: Values) -> Values:
        facts, host = catalogue_of(options["stack_files"], variables), host_of(options, variables)
        if host.npus and options["cann_installers"]:
            host = replace(host, cann=ascend.installers(options["cann_installers"], host.machine)[0])
        asked = self._asked(options, facts)
        plan = plan_host(
            host,
            parse_stacks(asked.stacks, facts, asked.pins, options["include"], variables.get("inventory_dir")),
            parse_sources(options["sources"]),
            facts,
            self.store(options["lock_dir"]),
            self._pytorch_answers,
            options["driver_plan"],
            {} if self.setting("__gpufleet_upgrade") else options["installed"],
        )
        for warning in asked.warnings:
            plan["warnings"].append(warning)
            self._display.warning(warning)  # most commands do not print the plan
        result: Values = {"plan": plan, "summary": list(plan_text.lines(plan))}
        if options["hide_secrets"]:
            result |= plan_secrets.set_aside(plan, of_run(f"secrets-{digest(host.name)}"))
        if plan["conflicts"]:
            result.update(failed=True, msg=f"refused: {' '.join(plan_text.refusal(plan))}")
        return result

    def _asked(self, options: Values, facts: catalogue.Catalogue) -> overrides.Asked:
        """Return what the task asks for, under the command's --stack and --pin."""
        stacks, replacing = options["stacks"], self.setting("__gpufleet_stacks") or ()
        if stacks is None and not options["include"] and not replacing:
            if "stacks" in self._task.args:
                raise InputError("gpufleet_stacks is empty; name a stack, or remove the line to get pytorch")
            stacks = ["pytorch"]
        inventory = overrides.Asked(stacks, options["pins"] or {})
        return overrides.combine(inventory, replacing, self.setting("__gpufleet_pins") or {}, facts)

    def _pytorch_answers(self) -> bool:
        if self.cache.offline:
            return any('"index": "pytorch"' in read(path) for path in self.cache.root.glob("locks/*.json"))
        indexes = self.network.mirrors("pytorch")
        return bool(once(f"index-{digest(indexes)}", lambda: any(map(index_answers, indexes))))
