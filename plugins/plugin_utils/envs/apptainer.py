"""An Apptainer definition with the steps of the Dockerfile."""

import re
from collections.abc import Iterator

from .dockerfile import Dockerfile


def text(image: Dockerfile, base: str | None) -> str:
    return "\n".join(
        [
            f"Bootstrap: docker\nFrom: {image.base(base)}\n",
            "%post\nset -e",
            *_script(image),
            f"\n%environment\n. {image.root}/bin/activate\n",
            '%runscript\nif [ $# = 0 ]; then exec bash; fi\nexec "$@"\n',
        ]
    )


def _script(image: Dockerfile) -> Iterator[str]:
    """Write each RUN as a subshell, and each ARG as a variable. The other instructions have sections of their own."""
    for instruction in re.split(r"(?m)^(?=[A-Z]+ |# )", "\n".join(image.steps())):
        word, _, rest = instruction.strip().partition(" ")
        if word == "ARG":
            yield f"export {rest}"
        elif word == "RUN":
            # Apptainer takes {{ name }} for a build argument, and the host's /tmp is mounted while it builds.
            yield f"(\n{rest}\n)".replace("{{", "{''{").replace("/tmp/", "/var/gpufleet-build/")
    yield "rm -rf /var/gpufleet-build"
