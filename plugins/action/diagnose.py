"""Ansible's way into the doctor."""

from ansible.utils.display import Display

from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction, host_of
from ..plugin_utils.inputs.request import parse_sources


class ActionModule(ControllerAction):
    def work(self, options: Values, variables: Values) -> Values:
        from ..plugin_utils.doctor import findings, host_checks, remedies  # their libraries may be missing

        context = remedies.Context(host_of(options, variables), sources=parse_sources(options["sources"]))
        found = host_checks.examine(options["facts"], options["driver_libraries"], options["environments"], context)
        if not options["environments"] and not options["host_only"]:
            Display().warning(f"{context.host.name}: no environment with torch was examined; name one with --python")
        key = "host_findings" if options["host_only"] else "findings"
        return {key: found, "summary": list(findings.lines(found))}
