"""Fetch what gpufleet itself needs, for `gpufleet bundle`."""

import json
from pathlib import Path

from ..module_utils.common.files import write
from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction


class ActionModule(ControllerAction):
    def work(self, options: Values, variables: Values) -> Values:
        lock = self.locker().resolve(json.loads(json.dumps(options["request"])))
        needs = self.artifacts
        wheels = [row for row in lock["wheels"] if row["name"] != "pip"]  # conda's installs the others
        kinds = {"conda": needs.of_conda(lock["conda"]), "wheels": needs.of_index(wheels, lock["request"])}
        files = {kind: list(map(str, self.cache.obtain_all(wanted))) for kind, wanted in kinds.items()}
        write(Path(self.bundle_folder, "own.json"), json.dumps(files))
        return {"files": files}
