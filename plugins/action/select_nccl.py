"""Ansible's way into NCCL's settings."""

from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction
from ..plugin_utils.common.errors import unknown
from ..plugin_utils.vendors.nvidia.nccl import conf_text, plan_nccl


class ActionModule(ControllerAction):
    def work(self, options: Values, variables: Values) -> Values:
        group, groups = options["group"], variables["groups"]
        if group and group not in groups:
            raise unknown("group in gpufleet_peers", group, groups)
        names = [name for name in groups.get(group, ()) if name != variables["inventory_hostname"]]
        known = {name: variables["hostvars"][name].get("ansible_facts", {}).get("gpu_facts") for name in names}
        peers = {name: facts for name, facts in known.items() if facts}
        stacks = (self.setting("gpufleet_plan") or {}).get("stacks", {})
        torches = [stack["pins"]["torch"] for stack in stacks.values() if "torch" in stack["pins"]]
        plan = plan_nccl(options["facts"], peers, options["profile"], options["settings"], torches)
        plan["warnings"] += [f"the peer {name} was not probed, and is left out" for name in names if name not in peers]
        summary = [f"{name}={value}  {plan['reasons'][name]}" for name, value in plan["settings"].items()]
        summary = [*(summary or ["NCCL's defaults suit this host"]), *(f"warning: {text}" for text in plan["warnings"])]
        return {"nccl": plan, "text": conf_text(plan), "summary": summary}
