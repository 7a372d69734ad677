"""Ansible's way into the solver."""

from __future__ import annotations

import fcntl
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase

from ..module_utils.formats import digest
from ..plugin_utils import catalogue, plan_text
from ..plugin_utils.errors import InputError, LockError
from ..plugin_utils.host import declare, from_facts
from ..plugin_utils.lock_store import LockStore
from ..plugin_utils.planner import index_answers, plan_host
from ..plugin_utils.request import parse_sources, parse_stacks

_OPTIONS = {
    "facts": {"type": "dict", "required": True},
    "stacks": {"type": "raw"},
    "include": {"type": "list", "elements": "str", "default": []},
    "pins": {"type": "dict"},
    "gpus": {"type": "list", "elements": "str"},
    "driver": {"type": "str"},
    "sources": {"type": "raw", "default": list(catalogue.SOURCES)},
    "pytorch_index": {"type": "str"},
    "lock_dir": {"type": "path"},
}


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _, options = self.validate_argument_spec(_OPTIONS)
        try:
            plan = _plan(options, task_vars or {})
        except InputError as error:
            return {"failed": True, "invalid": True, "msg": str(error)}
        except LockError as error:
            return {"failed": True, "msg": str(error)}
        result = {"changed": False, "plan": plan, "summary": list(plan_text.lines(plan))}
        if plan["conflicts"]:
            result.update(failed=True, msg=f"refused: {' '.join(plan_text.refusal(plan))}")
        return result


def _plan(options: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
    facts = catalogue.load()
    host = declare(
        from_facts(variables["inventory_hostname"], options["facts"]), facts, options["gpus"], options["driver"]
    )
    stacks = ["pytorch"] if options["stacks"] is None and not options["include"] else options["stacks"]
    requests = parse_stacks(stacks, facts, options["pins"], options["include"])
    beside_inventory = variables.get("inventory_dir") and Path(variables["inventory_dir"], ".gpufleet")
    store = LockStore(options["lock_dir"] or beside_inventory or "~/.local/state/gpufleet")
    index = options["pytorch_index"] or facts.pytorch_index
    return plan_host(host, requests, parse_sources(options["sources"]), facts, store, lambda: _answers_this_run(index))


def _answers_this_run(index: str) -> bool:
    """Ask once, so that all hosts of a run get one answer. Each is planned in a process of its own."""
    with Path(constants.DEFAULT_LOCAL_TMP, f"gpufleet-index-{digest(index)}").open("a+") as memo:
        fcntl.flock(memo, fcntl.LOCK_EX)
        memo.seek(0)
        if not (answer := memo.read()):
            answer = str(index_answers(index))
            memo.write(answer)
    return answer == "True"
