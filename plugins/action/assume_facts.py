"""Facts for `gpufleet bundle`, which contacts no host."""

import json
from pathlib import Path

from ..module_utils.common.files import read
from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction
from ..plugin_utils.catalogue import loader
from ..plugin_utils.common.errors import InputError
from ..plugin_utils.inputs import saved_facts
from ..plugin_utils.inputs.declared_facts import facts_of
from ..plugin_utils.inputs.host import Host, declare


class ActionModule(ControllerAction):
    def work(self, options: Values, variables: Values) -> Values:
        name, told = variables["inventory_hostname"], json.loads(read(Path(self.bundle_folder, "told.json")))
        stated = {key: told[key] if value is None else value for key, value in options.items()}
        if file := told["files"].get(name):
            data = Path(file).read_bytes()
            host = saved_facts.read(name, data, loader.load())
            if not host.failure and (facts := saved_facts.facts_in(data)):
                return {"facts": facts}
            stated = {**dict.fromkeys(stated), "os": None if host.os else stated["os"], "machine": stated["machine"]}
            stated["driver"] = None if host.driver else options["driver"] or told["driver"]
        elif stated["gpus"] is None:
            raise InputError(
                f"nothing is known of {name}; give --facts a file of that name, or declare gpufleet_gpus or --gpu"
            )
        else:
            host = Host(name)
        return {"facts": facts_of(declare(host, loader.load(), **stated))}
