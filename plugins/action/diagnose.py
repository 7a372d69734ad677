"""Ansible's way into the doctor."""

from __future__ import annotations

from typing import ClassVar

from ansible.utils.display import Display

from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction, host_of
from ..plugin_utils.catalogue import records
from ..plugin_utils.inputs.request import parse_sources


class ActionModule(ControllerAction):
    OPTIONS: ClassVar[Values] = {
        "facts": {"type": "dict", "required": True},
        "environments": {"type": "list", "elements": "dict", "default": []},
        "driver_libraries": {"type": "dict", "default": {}},
        "gpus": {"type": "list", "elements": "str"},
        "driver": {"type": "str"},
        "sources": {"type": "raw", "default": list(records.SOURCES)},
    }

    def work(self, options: Values, variables: Values) -> Values:
        from ..plugin_utils.doctor import (
            findings,  # here, so that a missing library is explained
            host_checks,
            remedies,
        )

        setting = remedies.Context(host_of(options, variables), sources=parse_sources(options["sources"]))
        found = host_checks.examine(options["facts"], options["driver_libraries"], options["environments"], setting)
        if not options["environments"]:
            Display().warning(f"{setting.host.name}: no environment with torch was examined; name one with --python")
        return {"findings": found, "summary": list(findings.lines(found))}
